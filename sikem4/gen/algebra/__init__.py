"""The formulas that kernels compute."""
