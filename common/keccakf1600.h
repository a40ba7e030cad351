/* The Keccak-f[1600] permutation of FIPS 202, with pqm4's names.
 *
 * A state is 25 words of 64 bits in a form that only these functions know; all zeros is the zero
 * state. Offsets count the 200 bytes of the specification's state. All are constant time. */
#ifndef KECCAKF1600_H
#define KECCAKF1600_H

#include <stdint.h>

void KeccakF1600_StateXORBytes(uint64_t *state, const unsigned char *data, unsigned offset, unsigned length);
void KeccakF1600_StateExtractBytes(uint64_t *state, unsigned char *data, unsigned offset, unsigned length);
void KeccakF1600_StatePermute(uint64_t *state);

#endif
