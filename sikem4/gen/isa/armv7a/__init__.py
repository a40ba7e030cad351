"""The back ends for ARMv7-A: UMAAL beside NEON on full words, and NEON alone in a redundant radix."""
