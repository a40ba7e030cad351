/* Says that bytes which were computed from secrets are public from here on, as in pqm4 and SUPERCOP. */
#ifndef SIKEM4_CRYPTO_DECLASSIFY_H
#define SIKEM4_CRYPTO_DECLASSIFY_H

#ifndef CHECK_CONSTANT_TIME /* `sikem4 check-ct` builds with this, and its programs define the function */
#include <stddef.h>
#define crypto_declassify(pointer, length) ((void)(pointer), (void)(length))
#elif !defined(__ASSEMBLER__)
#include <stddef.h>
void crypto_declassify(const void *pointer, size_t length);
#endif

#endif
