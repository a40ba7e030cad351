/* Not random: the fixed stream of pqm4's test vectors, Bernstein's SURF in counter mode. */
#include "randombytes.h"

#define BLOCK_BYTES 8

static const uint8_t seed[32] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3,
                                 2, 3, 8, 4, 6, 2, 6, 4, 3, 3, 8, 3, 2, 7, 9, 5};

static void surf(uint8_t block[BLOCK_BYTES], uint64_t counter)
{
    static const uint8_t rotations[4] = {5, 7, 9, 13};
    uint32_t state[12];
    uint32_t sum = 0;
    uint32_t x;

    for (int k = 0; k < 12; k++) {
        state[k] = seed[12 + k];
    }
    state[0] ^= (uint32_t)counter;
    state[1] ^= (uint32_t)(counter >> 32);
    for (int k = 0; k < BLOCK_BYTES; k++) {
        block[k] = seed[24 + k];
    }
    x = state[11];
    for (int pass = 0; pass < 2; pass++) {
        for (int round = 0; round < 16; round++) {
            sum += 0x9E3779B9;
            for (int k = 0; k < 12; k++) {
                const unsigned r = rotations[k % 4];

                state[k] += ((x ^ seed[k]) + sum) ^ (x << r | x >> (32 - r));
                x = state[k];
            }
        }
        for (int k = 0; k < BLOCK_BYTES; k++) {
            block[k] ^= (uint8_t)state[k + 4];
        }
    }
}

int randombytes(uint8_t *output, size_t n)
{
    static uint64_t counter;
    static uint8_t block[BLOCK_BYTES];
    static size_t left;

    for (size_t i = 0; i < n; i++) {
        if (left == 0) {
            surf(block, ++counter);
            left = BLOCK_BYTES;
        }
        output[i] = block[--left];
    }
    return 0;
}
