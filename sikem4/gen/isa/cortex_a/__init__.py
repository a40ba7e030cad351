"""The back ends for AArch64 and ARMv7-A, and the compiler that they share. docs/cortex-a.md describes them."""
