/* The frame of serial.h on a board. */
#include "board.h"
#include "cortex_m4.h"
#include "serial.h"

/* In MHz. Make sets both from the board's CLOCKS; these are the Discovery's. */
#ifndef BENCH_CLOCK
#define BENCH_CLOCK 24
#endif
#ifndef FAST_CLOCK
#define FAST_CLOCK 168
#endif

static uint32_t frame_crc;

/* Extends zlib's CRC-32 by one byte. */
static uint32_t crc32_add(uint32_t crc, uint8_t byte)
{
    crc = ~crc ^ byte;
    for (int bit = 0; bit < 8; bit++) {
        crc = (crc >> 1) ^ (0xEDB88320U & -(crc & 1));
    }
    return ~crc;
}

/* Tells this image from any other build of the same name. */
static uint32_t image_crc(void)
{
    const size_t size = (uintptr_t)image_end - (uintptr_t)image_start;
    uint32_t crc = 0;

    for (size_t i = 0; i < size; i++) {
        crc = crc32_add(crc, image_start[i]);
    }
    return crc;
}

static void start_board(enum clock_mode mode)
{
    DEMCR &= ~DEMCR_VECTOR_CATCHES; /* st-flash 1.8.0 can leave them armed, and a fault would then halt in silence */
    board_setup(mode == CLOCK_FAST ? FAST_CLOCK : BENCH_CLOCK);
    guard_stack(stack_floor);
    timer_start();
}

void hal_setup(enum clock_mode mode)
{
    start_board(mode);
    board_await_host();
}

void send_byte(uint8_t byte)
{
    frame_crc = crc32_add(frame_crc, byte);
    board_send(byte);
}

void frame_begin(enum clock_mode mode)
{
    uint32_t crc;

    start_board(mode);
    crc = image_crc(); /* within the delay, as pqm4's scripts wait only a second for the start marker */
    board_await_host();
    board_send('\n'); /* ends whatever line the previous image was in */
    send_text("image: ");
    send_text(image_name);
    send_text(" ");
    send_hex_word(crc);
    hal_send_str("\n==========================");
}

void frame_end(int failed)
{
    uint32_t checksum;

    timer_stop();
    hal_send_str("#");
    checksum = frame_crc;
    send_text("checksum: ");
    send_hex_word(checksum);
    send_text("\n");
    board_stop(failed);
}
