"""What AArch64 and ARMv7-A share: sums on the carry flag, the reduction in blocks, the scheduler and the frame."""
