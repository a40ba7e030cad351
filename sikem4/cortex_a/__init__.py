"""The former place of sikem4.cores.cortex_a, until its importers have moved."""
