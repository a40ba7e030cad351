/* The vector table and the way to main. Images that use libopencm3 take both from there. */
#include <stddef.h>
#include <string.h>

#include "cortex_m4.h"

typedef void (*handler)(void);

/* From sections.ld. */
extern const uint8_t data_load[];
extern uint8_t data_start[], data_end[], bss_end[];
extern const handler __init_array_start[], __init_array_end[];

int main(void);

/* No peripheral interrupt is ever enabled, so the table ends with the core's exceptions. */
__attribute__((section(".vectors"), used)) const struct {
    uint32_t *initial_sp;
    handler reset;
    handler unexpected[13];
    handler sys_tick;
} vector_table = {stack_top, reset_handler, {[0 ... 12] = hard_fault_handler}, sys_tick_handler};

static size_t distance(const void *start, const void *end)
{
    return (uintptr_t)end - (uintptr_t)start;
}

void reset_handler(void)
{
    CPACR |= CPACR_FPU;
    synchronise();

    memcpy(data_start, data_load, distance(data_start, data_end));
    memset(data_end, 0, distance(data_end, bss_end));
    for (size_t i = 0; i < distance(__init_array_start, __init_array_end) / sizeof(handler); i++) {
        __init_array_start[i]();
    }
    main();
    for (;;) {
    }
}
