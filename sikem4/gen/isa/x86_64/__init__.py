"""Kernels for x86-64: MULX with ADX on full words, and AVX-512 IFMA on limbs of 52 bits."""
