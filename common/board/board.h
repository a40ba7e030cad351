/* What differs between boards. The files that mk/boards/<board>.mk lists define these functions. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define BOARD_BAUD 38400

/* Runs the core at one of the board's CLOCKS, and starts the serial port and any random number generator. */
void board_setup(unsigned megahertz);

/* Lets the host get ready. Called once SysTick runs. */
void board_await_host(void);

void board_send(uint8_t byte);

/* Only on boards with a random number generator. Returns 0 if, and only if, that has failed. */
uint32_t board_random_word(void);

__attribute__((noreturn)) void board_stop(int failed);

#endif
