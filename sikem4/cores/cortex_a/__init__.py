"""Cost models of the Cortex-A7, A15, A53 and A72. docs/processors.md says how far they are from hardware."""
