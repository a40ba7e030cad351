/* Constant-time AES-128 and AES-256, two blocks at a time. sikem4/gen/symmetric/aes_sliced.py explains the method. */
#ifndef AES_SLICED_H
#define AES_SLICED_H

#include <stdint.h>

#define AES_SLICES 8

/* Writes AES_SLICES * (rounds + 1) words, for 10 or 14 rounds. */
void aes_sliced_expand(uint32_t *keys, const uint8_t *key, unsigned rounds);

/* Encrypts 32 bytes. The output may be the input. */
void aes_sliced_encrypt(uint8_t *output, const uint8_t *input, const uint32_t *keys, unsigned rounds);

/* From sliced_rounds.S, which states their contracts, or on other processors from portable.c and circuits.c. */
void aes_sliced_sub_bytes(uint32_t *state);
void aes_sliced_rounds(uint32_t *state, const uint32_t *keys, const uint32_t *last_key);

#endif
