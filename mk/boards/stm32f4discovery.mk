# The STM32F4 Discovery, real or emulated.

RANDOM_SOURCE := common/random/hardware.c

# The layout for RAM_CODE=1, and the folders that get it unasked at the clock with wait states.
RAM_CODE_SCRIPT := common/board/stm32f4discovery-ram-code.ld
RAM_CODE_DEFAULT = $(if $(filter 168,$(BENCH_CLOCK)),$(filter crypto_kem_sikep%_m4fspeed,$(N)))

ifeq ($(OPENCM3),)
BOARD_LAYER := built-in
BOARD_SOURCES := common/board/stm32.c common/board/stm32f407.c common/board/startup.c
BOARD_FLAGS :=
BOARD_LIBRARY :=
else
BOARD_LAYER := libopencm3
BOARD_SOURCES := common/board/stm32.c common/board/opencm3.c
BOARD_FLAGS := -DSTM32F4 -isystem $(OPENCM3)/include
BOARD_LIBRARY := $(OPENCM3)/lib/libopencm3_stm32f4.a

$(BOARD_LIBRARY):
	$(error OPENCM3_DIR has no $@; build it with `make -C $(OPENCM3) TARGETS=stm32/f4`)
endif
