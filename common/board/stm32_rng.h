/* The random number generator of the STM32F407 and the STM32L4R5. One file of an image includes this.
 *
 * As RM0090 24.3.1 asks, the first word after a start is not used, and each word must differ from the one before it.
 * A word is handed out only once the next has come, so that none that went into a key stays here. */
#ifndef STM32_RNG_H
#define STM32_RNG_H

#include "cortex_m4.h"

#define RNG_CR       REGISTER(0x50060800)
#define RNG_CR_RNGEN (1U << 2)
#define RNG_SR       REGISTER(0x50060804)
#define RNG_SR_DRDY  (1U << 0)
#define RNG_SR_CECS  (1U << 1)
#define RNG_SR_SECS  (1U << 2)
#define RNG_SR_SEIS  (1U << 6)
#define RNG_DR       REGISTER(0x50060808)

#define RNG_POLLS          10000 /* a word takes some hundred cycles at most */
#define RNG_RESTARTS       2
#define RNG_PIPELINE_WORDS 12

static uint32_t rng_next; /* or 0, if the generator has failed */

/* Returns the word after `previous`, or 0 for any failure. The register itself gives 0 when it has no valid word. */
static uint32_t rng_read_after(uint32_t previous)
{
    for (int i = 0; i < RNG_POLLS; i++) {
        const uint32_t status = RNG_SR;

        if (status & (RNG_SR_CECS | RNG_SR_SECS | RNG_SR_SEIS)) {
            break;
        }
        if (status & RNG_SR_DRDY) {
            const uint32_t word = RNG_DR;

            return word != previous ? word : 0;
        }
    }
    return 0;
}

/* Needs the generator's clocks. */
static void rng_start(void)
{
    RNG_CR = 0;
    RNG_CR = RNG_CR_RNGEN;

    const uint32_t first = rng_read_after(0);

    rng_next = first != 0 ? rng_read_after(first) : 0;
}

/* After a seed error, which a sound chip has now and then. */
__attribute__((noinline)) static void rng_restart(void)
{
    RNG_SR = 0;
    for (int i = 0; i < RNG_PIPELINE_WORDS; i++) {
        (void)RNG_DR;
    }
    rng_start();
}

static uint32_t rng_word(void)
{
    for (int restarts = 0;; restarts++) {
        const uint32_t word = rng_next;

        rng_next = word != 0 ? rng_read_after(word) : 0;
        if (rng_next != 0) {
            return word;
        }
        if (restarts == RNG_RESTARTS) {
            return 0;
        }
        rng_restart();
    }
}

#endif
