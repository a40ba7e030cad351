#include "replay.h"
#include "randombytes.h"

const uint8_t *randombytes_source;
uint32_t randombytes_calls;
uint32_t randombytes_sizes[RANDOMBYTES_LOGGED];

int randombytes(uint8_t *output, size_t n)
{
    if (randombytes_calls < RANDOMBYTES_LOGGED) {
        randombytes_sizes[randombytes_calls] = (uint32_t)n;
    }
    randombytes_calls++;
    for (size_t i = 0; i < n; i++) {
        output[i] = randombytes_source ? *randombytes_source++ : 0;
    }
    return 0;
}
