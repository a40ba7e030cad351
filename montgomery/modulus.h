/* The work of the public functions, which checks nothing and leaves its working values for the caller to wipe. */
#ifndef MODULUS_H
#define MODULUS_H

#include "products.h"

/* The stack that these functions and the products use: two residues, the lanes' two rows, and the compiler's part. */
#ifdef __OPTIMIZE__
#define PRODUCTS_DEPTH (10 * sizeof(residue) + 768)
#else
#define PRODUCTS_DEPTH (10 * sizeof(residue) + 4096)
#endif

#pragma GCC visibility push(hidden)

void sikem4_decode(residue *r, const uint8_t *bytes, size_t length, const modulus *m);
void sikem4_encode(uint8_t *bytes, size_t length, const residue *a, const modulus *m);

#pragma GCC visibility pop

static inline enum sikem4_status check_lengths(size_t operand, size_t result, const modulus *m)
{
    if (m->product == NULL) {
        return SIKEM4_NO_MODULUS;
    }
    return operand > m->given_bytes || result < m->bytes ? SIKEM4_BAD_LENGTH : SIKEM4_OK;
}

#endif
