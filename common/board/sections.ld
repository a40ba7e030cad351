/* The layout on every board. The board's own script, read first, gives the memories flash, ram and heap.
 *
 * Where the heap has a memory of its own, RAM holds the stack first and the statics above it. An overflowing
 * stack then leaves RAM and faults, and its guard costs nothing and is larger than any frame.
 *
 * Where that memory is empty, the order is pqm4's: statics, the heap growing up, a small guard, the stack.
 * On the Nucleo, whose banks differ in speed, that order shapes the figures. */
ENTRY(reset_handler)
EXTERN(vector_table)

stack_is_last = ABSOLUTE(LENGTH(heap) == 0);
stack_guard_size = ABSOLUTE(stack_is_last ? 1K : 16M);

SECTIONS
{
    /* These come first, so that the wide patterns below cannot take them. */
    /DISCARD/ : { *(.eh_frame .fini_array* .note.GNU-stack) }
    .comment 0 : { *(.comment) }
    .ARM.attributes 0 : { *(.ARM.attributes) }

    .text : {
        KEEP(*(.vectors))
        *(.text .text.*)
        *(.rodata .rodata.*)
        . = ALIGN(4);
        __preinit_array_start = .;
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(.preinit_array SORT(.init_array.*) .init_array))
        __init_array_end = .;
        __fini_array_start = .;
        __fini_array_end = .;
    } > flash

    .ARM.exidx : { *(.ARM.exidx*) } > flash

    /* Code and constants in sections of any other name but .debug*, even if the assembler gave them no flags. */
    .other : {
        INPUT_SECTION_FLAGS(!SHF_WRITE) *([!.]* .[!d]* .d[!e]* .de[!b]* .deb[!u]*)
        LONG(0)
    } > flash

    /* Takes all the RAM that the statics leave, but for their padding. */
    .stack (NOLOAD) : {
        . += stack_is_last || DEFINED(no_stack) ? 0
            : (LENGTH(ram) - MIN(SIZEOF(.data) + SIZEOF(.bss) + 256, LENGTH(ram) - 1K)) & ~255;
    } > ram

    /* Every writable section but .bss*, so that one such as .ccmram gets its contents too. */
    .data : {
        data_start = .;
        INPUT_SECTION_FLAGS(SHF_WRITE) *([!.C]* C[!O]* .[!b]* .b[!s]* .bs[!s]*)
        . = ALIGN(4);
        data_end = .;
    } > ram AT > flash
    data_load = LOADADDR(.data);
    image_start = ORIGIN(flash);
    image_end = data_load + SIZEOF(.data);

    .bss (NOLOAD) : {
        *(.bss* COMMON)
        . = ALIGN(8);
        bss_end = .;
    } > ram
    end = bss_end;

    /* The guard, and the least stack that an image needs to report an overflow. */
    .least_stack (NOLOAD) : { . += stack_is_last ? 3K : 0; } > ram

    stack_limit = stack_is_last ? ALIGN(ABSOLUTE(end), 1K) + stack_guard_size : ORIGIN(ram);
    stack_top = ORIGIN(ram) + (stack_is_last ? LENGTH(ram) : SIZEOF(.stack));
    heap_start = stack_is_last ? ABSOLUTE(end) : ORIGIN(heap);
    heap_end = stack_is_last ? stack_top : ORIGIN(heap) + LENGTH(heap);
}

/* libopencm3's names. */
PROVIDE(_stack = stack_top);
PROVIDE(_data = data_start);
PROVIDE(_edata = data_end);
PROVIDE(_data_loadaddr = data_load);
PROVIDE(_ebss = bss_end);

/* What a pqm4 checkout's randombytes.h calls it. */
PROVIDE(PQCLEAN_randombytes = randombytes);
