# The NUCLEO-L4R5ZI, real or emulated. pqm4's published tables come from it.

RANDOM_SOURCE := common/random/hardware.c

BOARD_LAYER := built-in
BOARD_SOURCES := common/board/stm32.c common/board/stm32l4r5.c common/board/startup.c
BOARD_FLAGS :=
BOARD_LIBRARY :=
