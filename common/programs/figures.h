/* The lines of the programs that measure. As in pqm4, no overhead is subtracted. */
#ifndef FIGURES_H
#define FIGURES_H

#include "board/cortex_m4.h"
#include "randombytes.h"
#include "serial.h"

extern unsigned long long hash_cycles;

/* With PROFILE_HASHING, speed.c is the hashing program, which also reports the cycles spent in hashes and ciphers. */
static inline void send_cycles(const char *operation, uint64_t cycles)
{
    send_text(operation);
    send_figure(" cycles:", cycles);
#ifdef PROFILE_HASHING
    send_text(operation);
    send_figure(" hash cycles:", hash_cycles);
    hash_cycles = 0;
#endif
}

/* Ends a run with the next bytes of the random stream, by which the host tells whether two runs drew the same.
 * It lies behind all other code and constants: moving those would change their wait states, and so the figures. */
__attribute__((section(".last"), noipa, unused)) // NOLINT(clang-diagnostic-unknown-attributes)
static void
end_run(const char *marker)
{
    __attribute__((section(".last_text"))) static const char label[] = "next random:\n";
    uint32_t word;

    randombytes((uint8_t *)&word, sizeof word);
    send_text(label);
    send_hex_word(word);
    send_byte('\n');
    hal_send_str(marker);
}

/* One figure for all operations, because malloc keeps what it once took. Most schemes have no such line. */
static inline void send_heap_usage(void)
{
    if (heap_peak() != 0) {
        send_figure("heap usage:", heap_peak());
    }
}

#endif
