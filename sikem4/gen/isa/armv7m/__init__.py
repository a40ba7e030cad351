"""Cortex-M4 field kernels for primes 2^x*m - 1.

`one_integer`, `digits` and `top_word_kernels` lower the formulas onto rows of UMAAL, `emit` runs the passes, and
`plans` searches the ways to tile the products for the fewest cycles.
"""
