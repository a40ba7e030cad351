/* Trials of what a sound scheme need not offer. One that goes wrong, or even faults, earns only a warning.
 * They come after the last verdict, as they may leave the scheme in any state. */
#ifndef OPTIONAL_H
#define OPTIONAL_H

#include <setjmp.h>

#include "programs/trials.h"

/* A scheme that needs longer for its three operations gets none of these trials. */
#define OPTIONAL_CYCLES (1ULL << 30)

static struct {
    jmp_buf resume;
    const char *cause;
    uint32_t pc;
} fault;

#ifdef ON_HOST

/* A crash ends the program, and the harness knows from the last line that it was in such a trial. */
static inline void catch_faults(void)
{
}

#else

#include "board/cortex_m4.h"

#define VTOR       REGISTER(0xE000ED08)
#define XPSR_THUMB (1U << 24)

enum { HARD_FAULT = 3, SYSTICK = 15, CORE_VECTORS = 16 };
enum { STACKED_PC = 6, STACKED_XPSR = 7 };

static void resume_after_fault(void)
{
    longjmp(fault.resume, 1);
}

/* Makes the handler return to resume_after_fault. */
__attribute__((used)) void divert_fault(uint32_t *frame)
{
    const uint32_t cfsr = CFSR;

    CFSR = cfsr;
    fault.cause = cfsr & CFSR_UNALIGNED ? "faults on a misaligned access" : "faults";
    fault.pc = frame[STACKED_PC];
    frame[STACKED_PC] = (uint32_t)resume_after_fault & ~1U;
    frame[STACKED_XPSR] = XPSR_THUMB;
}

/* A full stack leaves no frame to return through, so the board's own handler reports that. */
__attribute__((naked)) static void on_fault(void)
{
    __asm__ volatile("movw r0, #0xED28\n\t" /* CFSR */
                     "movt r0, #0xE000\n\t"
                     "ldr r0, [r0]\n\t"
                     "tst r0, #0x10\n\t" /* MSTKERR */
                     "it eq\n\t"
                     "tsteq r0, #0x1000\n\t" /* STKERR */
                     "it ne\n\t"
                     "bne.w hard_fault_handler\n\t"
                     "mov r0, sp\n\t"
                     "b divert_fault");
}

static inline void catch_faults(void)
{
    static void (*const vectors[CORE_VECTORS])(void) __attribute__((aligned(512))) = {
        [HARD_FAULT] = on_fault,
        [SYSTICK] = sys_tick_handler,
    };

    VTOR = (uint32_t)vectors;
    synchronise();
}

#endif

/* Returns NULL if `works` says so, and otherwise what went wrong. */
static const char *trouble_in(int (*works)(void))
{
    fault.pc = 0;
    if (setjmp(fault.resume)) {
        return fault.cause;
    }
    return works() ? NULL : "gives a wrong result";
}

static void warn(const char *trial, const char *subject, const char *trouble, uint32_t pc)
{
    send_text("WARNING ");
    send_text(trial);
    send_text(subject);
    send_text(": ");
    send_text(trouble);
    if (pc != 0) {
        send_text(", pc 0x");
        send_hex_word(pc);
    }
    send_text("\n");
}

/* Moves the buffers by one byte while `works` runs. */
static const char *trouble_when_odd(int (*works)(void), struct buffer *const buffers[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffers[i]->bytes++;
    }
    const char *const trouble = trouble_in(works);

    for (size_t i = 0; i < count; i++) {
        buffers[i]->bytes--;
    }
    return trouble;
}

/* `works` runs all three operations. If it fails, each buffer is moved alone to find those that are to blame. */
static void try_odd_addresses(int (*works)(void), struct buffer *const buffers[], size_t count)
{
    trying("buffers at odd addresses");
    const char *const together = trouble_when_odd(works, buffers, count);
    const uint32_t pc = fault.pc;
    int blamed = 0;

    for (size_t i = 0; together && i < count; i++) {
        const char *const alone = trouble_when_odd(works, &buffers[i], 1);

        if (alone) {
            warn("at an odd address, ", buffers[i]->name, alone, fault.pc);
            blamed = 1;
        }
    }
    if (together && !blamed) {
        warn("at an odd address, ", "every buffer", together, pc);
    }
}

/* Whether the trials are to run, for a scheme whose operations take `cycles` together. */
static inline int begin_optional_trials(uint64_t cycles)
{
#ifdef __SANITIZE_ADDRESS__
    (void)cycles;
    return 0; /* a sanitizer would make an error of each warning */
#else
    send_share("optional", cycles <= OPTIONAL_CYCLES, 1);
    if (cycles <= OPTIONAL_CYCLES) {
        catch_faults();
    }
    return cycles <= OPTIONAL_CYCLES;
#endif
}

#endif
