/* Not random: hands out the caller's bytes, for builds whose functions are called from Python. */
#include "randombytes.h"

/* The next byte to hand out. While it is null, randombytes gives zeros. */
const uint8_t *randombytes_source;

int randombytes(uint8_t *output, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        output[i] = randombytes_source ? *randombytes_source++ : 0;
    }
    return 0;
}
