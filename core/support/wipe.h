/* Removing secrets from memory and registers that are about to be given up. */
#ifndef SIKE_WIPE_H
#define SIKE_WIPE_H

#include "ct.h"
#include "wipe_registers.h"

/* Zeroes a buffer, even one that is never read again. */
void wipe(void *buffer, size_t size);

/* Zeroes a buffer or leaves it, in constant time. */
void wipe_if(ct_mask condition, uint8_t *buffer, size_t size);

/* Defines `void name(void)`, which zeroes what its caller's earlier callees left behind: `depth` bytes of stack below
 * the caller's frame, and the registers that a callee need not preserve. Those callees must have OWN_FRAME. */
#define STACK_WIPER(name, depth)                                         \
    OWN_FRAME static void name(void)                                     \
    {                                                                    \
        uint32_t below_caller[(depth) / 4];                              \
                                                                         \
        wipe_frame_and_registers(below_caller, sizeof below_caller / 4); \
    }

static inline __attribute__((always_inline)) void wipe_frame_and_registers(uint32_t *frame, size_t words)
{
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' /* calls nothing, which would add to the stack */
    for (volatile uint32_t *word = frame + words; word > frame + 1; word -= 2) {
        word[-1] = 0;
        word[-2] = 0;
    }
    frame[0] = 0;

    register const uint32_t *zeros __asm__("r0") = frame;

#ifdef __ARM_FP
    __asm__ volatile("vldm %0, {d0-d7}" : : "r"(zeros) : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "memory");
#endif
    __asm__ volatile("ldm %0, {r0-r3, r12}" : "+r"(zeros) : : "r1", "r2", "r3", "r12", "memory");
#ifdef __ARM_FEATURE_DSP /* a choice by SEL leaves its mask in the GE flags */
    __asm__ volatile("msr APSR_nzcvqg, %0" : : "r"(zeros) : "cc");
#endif
#else
    wipe_registers(); /* first, because a dynamic linker may save them on the way to memset */
    __builtin_memset(frame, 0, words * sizeof *frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
#endif
}

#endif
