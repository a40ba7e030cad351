#ifndef RANDOMBYTES_H
#define RANDOMBYTES_H

#include <stddef.h>
#include <stdint.h>

/* Fills output with n random bytes and returns 0. */
int randombytes(uint8_t *output, size_t n);

#endif
