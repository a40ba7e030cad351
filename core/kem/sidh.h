/* SIDH, the key exchange under SIKE. BROKEN SINCE 2022: a public key gives its secret away. For research only.
 *
 * A secret is any SIDH_SECRET_BYTES_A or _B random bytes: a little-endian scalar, whose bits above SIDH_SCALAR_BITS_A
 * or _B are ignored. No buffer needs alignment, and an output may overlap the inputs.
 * The functions are constant time, and leave nothing that depends on a secret on the stack or in a register. */
#ifndef SIKE_SIDH_H
#define SIKE_SIDH_H

#include <stdint.h>

#include "params.h"

/* Party A walks by isogenies of degree 2, party B by degree 3. */
void sidh_keygen_a(uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A]);
void sidh_keygen_b(uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_B]);

/* Each takes the other party's public key. Both get the same j-invariant, and return 0. Any bytes are safe as a key.
 * If they give the secret no kernel of the full order on an elliptic curve, these zero `shared` and return -1. */
int sidh_agree_a(uint8_t shared[SIDH_SHARED_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A],
                 const uint8_t peer[SIDH_PUBLIC_BYTES]);
int sidh_agree_b(uint8_t shared[SIDH_SHARED_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_B],
                 const uint8_t peer[SIDH_PUBLIC_BYTES]);

/* Returns all ones if sidh_keygen_a would write exactly these bytes, else zero. It needs no buffer for them. */
uint32_t sidh_verify_a(const uint8_t public_key[SIDH_PUBLIC_BYTES], const uint8_t secret[SIDH_SECRET_BYTES_A]);

#endif
