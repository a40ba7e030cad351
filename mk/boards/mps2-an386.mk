# QEMU's MPS2 board. It has no random number generator, so every program draws the fixed stream.

# Its clock is fixed; the Discovery's values are accepted and change nothing.
CLOCKS += $(CLOCKS.stm32f4discovery)
RANDOM_SOURCE := common/random/surf.c

BOARD_LAYER := built-in
BOARD_SOURCES := common/board/mps2.c common/board/startup.c
BOARD_FLAGS :=
BOARD_LIBRARY :=
