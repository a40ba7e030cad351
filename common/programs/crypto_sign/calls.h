/* Signing and opening, whichever of the usual prototypes api.h gives them. Its names may be function-like macros,
 * so they are only ever called. */
#ifndef CALLS_H
#define CALLS_H

#include <stddef.h>

#include "api.h"

/* A length that a scheme writes: a size_t as in pqm4, or NIST's unsigned long long. Every platform is little-endian,
 * so `bytes` then holds either. The prototypes convert the lengths that are passed by value. */
union length {
    size_t bytes;
    unsigned long long wide;
};

/* Make defines TAKES_CONTEXT for prototypes with FIPS 204's context string, which is then empty. */
#ifdef TAKES_CONTEXT
#define SIGN_MESSAGE(sm, smlen, m, mlen, sk) crypto_sign(sm, (void *)(smlen), m, mlen, NULL, 0, sk)
#define OPEN_MESSAGE(m, mlen, sm, smlen, pk) crypto_sign_open(m, (void *)(mlen), sm, smlen, NULL, 0, pk)
#else
#define SIGN_MESSAGE(sm, smlen, m, mlen, sk) crypto_sign(sm, (void *)(smlen), m, mlen, sk)
#define OPEN_MESSAGE(m, mlen, sm, smlen, pk) crypto_sign_open(m, (void *)(mlen), sm, smlen, pk)
#endif

#endif
