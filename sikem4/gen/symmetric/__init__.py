"""Keccak, SHA-2 and AES for the common library."""
