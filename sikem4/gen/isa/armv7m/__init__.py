"""Cortex-M4 field kernels for primes 2^x*m - 1.

A kernel is written once, on words that have no register yet. `compiler` spills, schedules and proves it, `emit`
prints it, and `plans` searches the ways to tile its products for the fewest cycles.
"""
