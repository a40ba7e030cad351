/* randombytes from the board's generator. */
#include "board/board.h"
#include "randombytes.h"

int randombytes(uint8_t *output, size_t n)
{
    uint32_t word = 0;

    for (size_t i = 0; i < n; i++) {
        word = i % 4 == 0 ? board_random_word() : word >> 8;
        output[i] = (uint8_t)word;
    }
    return 0;
}
