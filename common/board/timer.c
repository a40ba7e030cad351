/* A 64-bit cycle count, made as pqm4 makes it: SysTick's 24 bits, and an interrupt that counts its wraps. */
#include "cortex_m4.h"
#include "hal.h"

#define PERIOD (1U << 24)

static volatile uint32_t wraps; /* good for 13 years at 168 MHz */

void sys_tick_handler(void)
{
    wraps++;
}

void timer_start(void)
{
    SYST_RVR = PERIOD - 1;
    SYST_CVR = 0;
    SYST_CSR = SYST_CSR_CLKSOURCE | SYST_CSR_TICKINT | SYST_CSR_ENABLE;
}

void timer_stop(void)
{
    SYST_CSR = 0;
}

void timer_await_wrap(void)
{
    /* No WFI: ST-LINK cannot always attach to a sleeping core. */
    while (wraps == 0) {
    }
}

uint64_t hal_get_time(void)
{
    uint32_t before;
    uint32_t remaining;

    do {
        before = wraps;
        remaining = SYST_CVR;
        __asm__ volatile("isb" ::: "memory"); /* takes the interrupt of a wrap that has just happened */
    } while (before != wraps);
    /* The interrupt comes as the count reaches 0, so 0 begins a period. */
    return (uint64_t)before * PERIOD + (PERIOD - remaining) % PERIOD;
}
