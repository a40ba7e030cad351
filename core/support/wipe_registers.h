/* Zeroing the registers that a callee need not preserve, on x86 and on Cortex-A. */
#ifndef SIKE_WIPE_REGISTERS_H
#define SIKE_WIPE_REGISTERS_H

/* One instruction for each of eight registers. In it, \n stands for the register's number. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of strings
#define ON_EIGHT(kind, instruction, a, b, c, d, e, f, g, h)                                                       \
    __asm__ volatile(".irp n," #a "," #b "," #c "," #d "," #e "," #f "," #g "," #h "\n\t" instruction "\n\t.endr" \
                     :                                                                                            \
                     :                                                                                            \
                     : kind #a, kind #b, kind #c, kind #d, kind #e, kind #f, kind #g, kind #h)
// NOLINTEND(bugprone-macro-parentheses)
#define ON_0_TO_7(kind, instruction)  ON_EIGHT(kind, instruction, 0, 1, 2, 3, 4, 5, 6, 7)
#define ON_8_TO_15(kind, instruction) ON_EIGHT(kind, instruction, 8, 9, 10, 11, 12, 13, 14, 15)
#define ON_16_TO_31(kind, instruction)                           \
    ON_EIGHT(kind, instruction, 16, 17, 18, 19, 20, 21, 22, 23); \
    ON_EIGHT(kind, instruction, 24, 25, 26, 27, 28, 29, 30, 31)

#ifdef __AVX__
#define ZERO_VECTOR "vpxor %%xmm\\n, %%xmm\\n, %%xmm\\n" /* and the rest of the ymm or zmm register */
#else
#define ZERO_VECTOR "pxor %%xmm\\n, %%xmm\\n"
#endif

static inline __attribute__((always_inline)) void wipe_registers(void)
{
#if defined(__x86_64__)
    __asm__ volatile(".irp name,eax,ecx,edx,esi,edi,r8d,r9d,r10d,r11d\n\txor %%\\name, %%\\name\n\t.endr"
                     :
                     :
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc");
    ON_0_TO_7("xmm", ZERO_VECTOR);
    ON_8_TO_15("xmm", ZERO_VECTOR);
#ifdef __AVX512VL__
    ON_16_TO_31("xmm", "vpxord %%xmm\\n, %%xmm\\n, %%xmm\\n");
    ON_0_TO_7("k", "kxorw %%k\\n, %%k\\n, %%k\\n");
#endif

#elif defined(__i386__)
    __asm__ volatile("xor %%eax, %%eax\n\txor %%ecx, %%ecx\n\txor %%edx, %%edx" : : : "eax", "ecx", "edx", "cc");
#ifdef __SSE2__
    ON_0_TO_7("xmm", ZERO_VECTOR);
#endif

#elif defined(__aarch64__)
    ON_0_TO_7("x", "mov x\\n, xzr");
    ON_8_TO_15("x", "mov x\\n, xzr");
    __asm__ volatile("mov x16, xzr\n\tmov x17, xzr" : : : "x16", "x17");
#if defined(__linux__) && !defined(__ANDROID__) /* other systems reserve it */
    __asm__ volatile("mov x18, xzr" : : : "x18");
#endif
    ON_0_TO_7("v", "fmov d\\n, xzr"); /* and the upper half */
    ON_8_TO_15("v", "fmov d\\n, xzr");
    ON_16_TO_31("v", "fmov d\\n, xzr");

#elif defined(__arm__)
#ifdef __ARM_FP
    __asm__ volatile(".irp n,0,1,2,3,4,5,6,7\n\tvmov d\\n, %0, %0\n\t.endr"
                     :
                     : "r"(0)
                     : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7");
#endif
#ifdef __ARM_NEON
    ON_16_TO_31("d", "vmov.i8 d\\n, #0");
#endif
    __asm__ volatile(".irp name,r0,r1,r2,r3\n\tmovs \\name, #0\n\t.endr\n\tmov r12, r0"
                     :
                     :
                     : "r0", "r1", "r2", "r3", "r12", "cc");
#endif
}

#endif
