"""The formulas that kernels compute, each stated once. They know no layout and no processor."""
