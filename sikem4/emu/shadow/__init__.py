"""A shadow of every bit of the emulated core and its memory. It follows secrets, or what nobody has written."""
