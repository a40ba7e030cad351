// Routines for test_memory_and_calls.py, each of which takes an output and an input of 16 bytes.
    .syntax unified
    .thumb

    .macro function name
    .global \name
    .type \name, %function
\name:
    .endm

function reads_a_word_at_the_last_byte
    ldr     r1, [r1, #15]
    bx      lr

function keeps_below_sp
    str     r0, [sp, #-8]
    ldr     r0, [sp, #-8]
    bx      lr

function pops_too_early
    push    {r4}
    add     sp, #4
    ldr     r4, [sp, #-4]
    bx      lr

function wipes_below_sp
    movs    r0, #0
    str     r0, [sp, #-4]
    bx      lr

function changes_r9
    add     r9, #1
    bx      lr

function changes_s16
    vmov    s16, r1
    bx      lr

function keeps_r12
    push    {r4, lr}
    mov     r12, r0
    bl      nothing
    strb    r4, [r12]
    pop     {r4, pc}

function keeps_r1
    push    {r4, lr}
    bl      nothing
    ldrb    r0, [r1]
    pop     {r4, pc}

function uses_wide_results
    push    {r4, lr}
    mov     r4, r0
    bl      wide
    str     r1, [r4]
    bl      fraction
    vstr    s0, [r4, #4]
    pop     {r4, pc}

function calls_privately
    push    {r9, lr}
    mov     r12, r0
    bl      changes_r9
    ldrb    r0, [r12]
    pop     {r9, pc}

// Unicorn ends a block at each KiB, so an interrupt can come within this IT block. Its `add` sets no flags.
    .balign 1024
    .space  1024 - 12
function chooses_across_a_page
    movs    r3, #250
1:  ldrb    r2, [r1]
    cmp     r2, #1
    mov     r2, r3
    itt     ne
    addne   r2, #1
    movne   r2, r3
    adc     r2, r3, r3
    strb    r2, [r0]
    subs    r3, #1
    bne     1b
    bx      lr
