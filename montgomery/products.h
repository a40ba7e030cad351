/* The Montgomery product r = ab/R mod m, for R = 2^(32 * m->words), in each method that this processor has.
 * Needs a < R and b < m. Gives r < m. r may be a or b. Constant time. */
#ifndef PRODUCTS_H
#define PRODUCTS_H

#include "ct.h"
#include "sikem4_montgomery.h"

#define MAX_WORDS    (SIKEM4_MODULUS_MAX_BITS / 32)
#define WORDS_A_STEP 4 /* m->words is a multiple of this, so that loops unroll with no remainder */

typedef struct sikem4_residue residue;
typedef struct sikem4_modulus modulus;
typedef void product_function(residue *r, const residue *a, const residue *b, const modulus *m);

#pragma GCC visibility push(hidden)

OWN_FRAME product_function sikem4_product_scalar32;

#if defined(__SIZEOF_INT128__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define HAS_SCALAR64
OWN_FRAME product_function sikem4_product_scalar64;
#endif

#if (defined(__SSE2__) || defined(__ARM_NEON)) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define HAS_LANES
OWN_FRAME product_function sikem4_product_lanes;
#endif

#pragma GCC visibility pop

/* Brings x, whose top word was cut from the signed `top`, from between -m and m to between 0 and m. */
static inline void add_modulus_if_negative(residue *x, int64_t top, const modulus *m)
{
    const ct_mask is_negative = ct_is_negative((int32_t)(top >> 32));
    uint64_t carry = 0;

    for (size_t i = 0; i < m->words; i++) {
        carry = (carry >> 32) + x->as.word[i] + (m->value.as.word[i] & is_negative);
        x->as.word[i] = (uint32_t)carry;
    }
}

#endif
