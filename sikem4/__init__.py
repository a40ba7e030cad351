"""Fast SIKE for the Arm Cortex-M4. SIKE was broken in 2022: this is for research, and protects nothing."""

__version__ = "0.3.0"
