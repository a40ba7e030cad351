"""Cortex-M4 field kernels for primes 2^x*m - 1.

A kernel is written once, on words that have no register yet (`ir`, `numbers`, `columns`). `spill`, `schedule`
and `emit` turn it into instructions, and `plans` searches the ways to tile its products for the fewest cycles.
"""
