/* The layout on every board; the board's own script, read first, gives the memories.
 *
 * RAM holds the stack first and the statics above it. An overflowing stack then leaves RAM and
 * faults, where the usual order would let it overwrite the statics unnoticed. */
ENTRY(reset_handler)
EXTERN(vector_table)

SECTIONS
{
    .text : {
        image_start = .;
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

    /* Takes all the RAM that the statics leave, but for their padding. */
    .stack (NOLOAD) : {
        stack_limit = .;
        . += DEFINED(no_stack) ? 0 : (LENGTH(ram) - MIN(SIZEOF(.data) + SIZEOF(.bss) + 256, LENGTH(ram) - 1K)) & ~255;
        stack_top = .;
    } > ram

    .data : {
        data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        data_end = .;
    } > ram AT > flash
    data_load = LOADADDR(.data);
    image_end = data_load + SIZEOF(.data);

    .bss (NOLOAD) : {
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        bss_end = .;
    } > ram
    end = bss_end;

    heap_start = ORIGIN(heap);
    heap_end = ORIGIN(heap) + LENGTH(heap);

    /DISCARD/ : { *(.eh_frame .fini_array*) }
}

/* libopencm3's names. */
PROVIDE(_stack = stack_top);
PROVIDE(_data = data_start);
PROVIDE(_edata = data_end);
PROVIDE(_data_loadaddr = data_load);
PROVIDE(_ebss = bss_end);
