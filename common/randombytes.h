#ifndef RANDOMBYTES_H
#define RANDOMBYTES_H

#include <stddef.h>
#include <stdint.h>

/* A macro, as in pqm4, because some schemes first declare a function of this name with other types.
 * The symbol is still called randombytes. */
#define randombytes PQCLEAN_randombytes

#define RANDOMBYTES_QUOTE(text)    #text
#define RANDOMBYTES_SYMBOL(prefix) RANDOMBYTES_QUOTE(prefix) "randombytes"

/* Fills output with n random bytes and returns 0, or fails and returns anything else. */
int randombytes(uint8_t *output, size_t n) __asm__(RANDOMBYTES_SYMBOL(__USER_LABEL_PREFIX__));

#endif
