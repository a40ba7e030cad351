/* What the direct programs share. Such a program starts the board as the benchmarks do and then idles, so that
 * `sikem4 profile`, `stack` and `check-ct` can call into it as a debugger would. */
#ifndef DIRECT_H
#define DIRECT_H

#include <stddef.h>
#include <stdint.h>

#include "board/cortex_m4.h"
#include "hal.h"

/* NOLINTBEGIN(clang-diagnostic-unknown-attributes): only GCC compiles the programs */

/* Gives an operation a known name, whatever macro api.h makes of its own. At every optimisation level this is a
 * single jump, unless the macro changes the arguments. */
#define ENTRY __attribute__((noipa, optimize("O2", "no-inline"))) int

extern const uint8_t *randombytes_source; /* of random/replay.c */

struct buffer {
    void *bytes;
    size_t size;
};

/* `check-ct` knows it by name. Weak, as a scheme may bring its own. The parentheses keep a macro of this name away. */
__attribute__((weak, noipa)) void(crypto_declassify)(const void *pointer, size_t length)
{
    (void)pointer, (void)length;
}

/* NOLINTEND(clang-diagnostic-unknown-attributes) */

/* Never returns, but the compiler and the linker cannot tell, and so keep whatever main calls next.
 * The operands keep the variables that the host uses, also in a scheme that never does. */
static inline void start_and_idle(const struct buffer *buffers)
{
    hal_setup(CLOCK_BENCHMARK);
    timer_stop(); /* or an interrupt would add to some runs */
    __asm__ volatile("b ." : : "r"(buffers), "r"(&randombytes_source) : "memory");
}

#endif
