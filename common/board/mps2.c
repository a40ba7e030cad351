/* Arm's MPS2 with the AN386 image, as QEMU models it. Its clock is fixed and it has no random numbers. */
#include "board.h"
#include "cortex_m4.h"

#define CORE_HERTZ 25000000

#define UART0_DATA         REGISTER(0x40004000)
#define UART0_STATE        REGISTER(0x40004004)
#define UART_STATE_TX_FULL (1U << 0)
#define UART0_CTRL         REGISTER(0x40004008)
#define UART_CTRL_TX_ON    (1U << 0)
#define UART0_BAUDDIV      REGISTER(0x40004010)

#define SEMIHOSTING_EXIT 0x18
#define EXIT_NORMAL      0x20026
#define EXIT_ERROR       0x20023

static void await_room(void)
{
    while (UART0_STATE & UART_STATE_TX_FULL) {
    }
}

void board_setup(unsigned megahertz)
{
    (void)megahertz;
    UART0_BAUDDIV = CORE_HERTZ / BOARD_BAUD;
    UART0_CTRL = UART_CTRL_TX_ON;
}

void board_await_host(void)
{
}

void board_send(uint8_t byte)
{
    await_room();
    UART0_DATA = byte;
}

void board_stop(int failed)
{
    await_room();
    for (;;) {
        register uint32_t operation __asm__("r0") = SEMIHOSTING_EXIT;
        register uint32_t reason __asm__("r1") = failed ? EXIT_ERROR : EXIT_NORMAL;

        __asm__ volatile("bkpt 0xAB" : : "r"(operation), "r"(reason) : "memory");
    }
}
