"""The Cortex-M4's cycle rules. docs/cycle-model.md lists them, and says how far they are from hardware."""
