"""The back end for AArch64."""
