/* What the STM32F407 and the STM32L4R5 have in common: their clocks' gates and their pins. */
#ifndef STM32_H
#define STM32_H

#include "cortex_m4.h"

#define GPIO_MODER(port)     REGISTER(port)
#define GPIO_MODER_ALTERNATE 2U
#define GPIO_AFRL(port)      REGISTER((port) + 0x20)

static inline void await(const volatile uint32_t *reg, uint32_t mask, uint32_t value)
{
    while ((*reg & mask) != value) {
    }
}

/* A peripheral answers two bus cycles after its clock starts; reading the bit back takes that long. */
static inline void enable_clock(volatile uint32_t *reg, uint32_t bit)
{
    *reg |= bit;
    await(reg, bit, bit);
}

/* Gives one of a port's pins 0 to 7 to a peripheral. The others, such as the debugger's, keep their settings. */
static inline void connect_pin(uint32_t port, unsigned pin, uint32_t function)
{
    GPIO_AFRL(port) = (GPIO_AFRL(port) & ~(15U << 4 * pin)) | function << 4 * pin;
    GPIO_MODER(port) = (GPIO_MODER(port) & ~(3U << 2 * pin)) | GPIO_MODER_ALTERNATE << 2 * pin;
}

#endif
