/* The changed ciphertexts of the test and rejections programs. */
#ifndef CHANGES_H
#define CHANGES_H

#include "api.h"
#include "programs/budget.h"

#define FEWEST_CHANGES 3 /* in the last byte, the first, and one between */
#define PART_CYCLES    (1ULL << 27)

/* One in each byte if time allows, and every bit of a KEM so quick that it costs next to nothing. */
static inline size_t number_of_changes(uint64_t decapsulation_cycles)
{
    if (PART_CYCLES / decapsulation_cycles >= 8ULL * CRYPTO_CIPHERTEXTBYTES) {
        return (size_t)8 * CRYPTO_CIPHERTEXTBYTES;
    }
    return whole_or_part(PART_CYCLES, decapsulation_cycles, FEWEST_CHANGES, CRYPTO_CIPHERTEXTBYTES);
}

#endif
