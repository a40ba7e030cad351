"""Integers of several words with their bounds, and the field arithmetic on them, for any processor."""
