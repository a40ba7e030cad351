/* randombytes from the board's generator. */
#include "board/board.h"
#include "hal.h"
#include "randombytes.h"

int randombytes(uint8_t *output, size_t n)
{
    uint32_t word = 0;

    for (size_t i = 0; i < n; i++) {
        if (i % 4 == 0 && (word = board_random_word()) == 0) {
            hal_send_str("ERROR the random number generator has failed"); /* many schemes ignore the result */
            return -1;
        }
        output[i] = (uint8_t)word;
        word >>= 8;
    }
    return 0;
}
