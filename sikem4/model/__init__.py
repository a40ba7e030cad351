"""SIKE on Python integers: the source of all constants, and the oracle of the tests. Nothing here is constant time."""
