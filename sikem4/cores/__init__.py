"""Timing models. A model is of one core, on the Cortex-M4 also of one board, and has a revision that results store."""
