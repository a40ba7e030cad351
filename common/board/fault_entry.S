// hard_fault_handler: calls fault_report(frame) on a fresh stack, since the old one may be the fault.
// The configurable faults stay disabled, so they all arrive here.
    .syntax unified
    .thumb

    .section .text.hard_fault_handler, "ax", %progbits
    .global hard_fault_handler
    .type hard_fault_handler, %function
hard_fault_handler:
    mov     r0, sp
    ldr     r1, =fault_stack_top
    mov     sp, r1
    b       fault_report
    .size hard_fault_handler, . - hard_fault_handler

// Apart from the main stack, so that the report does not overwrite the frame that it reads.
    .section .bss.fault_stack, "aw", %nobits
    .balign 8
    .space 256
fault_stack_top:
