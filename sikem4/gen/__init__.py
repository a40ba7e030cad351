"""The generator of all assembly, constants and tables. It returns text and never runs what it makes."""
