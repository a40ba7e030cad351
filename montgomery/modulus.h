/* The work of the public functions, which checks nothing and leaves its working values for the caller to wipe. */
#ifndef MODULUS_H
#define MODULUS_H

#include "products.h"

/* The stack that a compiler may use besides the arrays. */
#ifdef __OPTIMIZE__
#define SPILL_DEPTH 768
#else
#define SPILL_DEPTH 4096
#endif

/* That of these functions with any product: two residues, and the lanes' two rows. */
#define PRODUCTS_DEPTH (10 * sizeof(residue) + SPILL_DEPTH)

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
