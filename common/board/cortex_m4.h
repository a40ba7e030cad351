/* The core's own registers (ARMv7-M Architecture Reference Manual, B3), and the handlers and
 * linker symbols that every board shares. Handlers have libopencm3's names, so that its vector
 * table finds them too. */
#ifndef CORTEX_M4_H
#define CORTEX_M4_H

#include <stddef.h>
#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define SYST_CSR           REGISTER(0xE000E010)
#define SYST_CSR_ENABLE    (1U << 0)
#define SYST_CSR_TICKINT   (1U << 1)
#define SYST_CSR_CLKSOURCE (1U << 2)
#define SYST_RVR           REGISTER(0xE000E014)
#define SYST_CVR           REGISTER(0xE000E018)

#define CFSR            REGISTER(0xE000ED28)
#define CFSR_MEMMANAGE  0x000000FFU
#define CFSR_MMARVALID  (1U << 7)
#define CFSR_BUSFAULT   0x0000FF00U
#define CFSR_BFARVALID  (1U << 15)
#define CFSR_STACKING   ((1U << 4) | (1U << 12))
#define CFSR_UNDEFINSTR (1U << 16)
#define CFSR_INVSTATE   (1U << 17)
#define CFSR_INVPC      (1U << 18)
#define CFSR_NOCP       (1U << 19)
#define CFSR_UNALIGNED  (1U << 24)
#define CFSR_DIVBYZERO  (1U << 25)
#define MMFAR           REGISTER(0xE000ED34)
#define BFAR            REGISTER(0xE000ED38)

#define CPACR     REGISTER(0xE000ED88)
#define CPACR_FPU (15U << 20)

#define DEMCR                REGISTER(0xE000EDFC)
#define DEMCR_VECTOR_CATCHES 0x7F1U

#define MPU_CTRL            REGISTER(0xE000ED94)
#define MPU_CTRL_ENABLE     (1U << 0)
#define MPU_CTRL_PRIVDEFENA (1U << 2)
#define MPU_RNR             REGISTER(0xE000ED98)
#define MPU_RBAR            REGISTER(0xE000ED9C)
#define MPU_RASR            REGISTER(0xE000EDA0)
#define MPU_RASR_ENABLE     (1U << 0)
#define MPU_RASR_SIZE(log2) (((log2)-1U) << 1)
#define MPU_RASR_XN         (1U << 28)

/* Makes a change to the core's registers take effect before the next instruction. */
static inline void synchronise(void)
{
    __asm__ volatile("dsb\n\tisb" ::: "memory");
}

/* From sections.ld. */
extern const uint8_t image_start[], image_end[];
extern uint32_t stack_limit[], stack_top[];
extern uint8_t stack_guard_size[]; /* its address is the size, a power of two */

/* The lowest address that the stack may use: stack_limit, unless the heap has grown past that. */
extern uint32_t *stack_floor;

void reset_handler(void);
void hard_fault_handler(void);
void sys_tick_handler(void);

/* Makes `floor` the stack's lowest address, and forbids those below it. It is a multiple of the guard's size. */
void guard_stack(uint32_t *floor);

/* The most bytes that malloc has held so far. */
size_t heap_peak(void);

void timer_start(void);
void timer_stop(void);

/* Returns once SysTick has wrapped for the first time, 2^24 cycles after timer_start. */
void timer_await_wrap(void);

#endif
