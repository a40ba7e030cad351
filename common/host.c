/* The frame of serial.h on the host: the payload on standard output, and an exit status. */
#include <stdio.h>
#include <stdlib.h>

#include "serial.h"

void frame_begin(enum clock_mode clock)
{
    (void)clock;
}

void frame_end(int failed)
{
    exit(fflush(stdout) != 0 || failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

void send_byte(uint8_t byte)
{
    (void)putchar(byte);
}
