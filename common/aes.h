/* AES encryption (FIPS 197) in constant time, with pqm4's names and context sizes.
 *
 * Either _keyexp serves both modes. _ecb encrypts whole blocks, in place if out is in. _ctr writes the key stream of
 * a 12-byte iv and a 32-bit big-endian counter, which starts at 0 in every call. _ctx_release wipes the context.
 * Buffers need no alignment. As in pqm4, AES-192 exists for public inputs only. */
#ifndef AES_H
#define AES_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h> /* some schemes rely on pqm4's header for it */

#define AES128_KEYBYTES   16
#define AES192_KEYBYTES   24
#define AES256_KEYBYTES   32
#define AESCTR_NONCEBYTES 12
#define AES_BLOCKBYTES    16

typedef struct {
    uint32_t sk_exp[88];
} aes128ctx;
typedef struct {
    uint32_t sk_exp[120];
} aes256ctx;

void aes128_ecb_keyexp(aes128ctx *ctx, const uint8_t *key);
void aes128_ctr_keyexp(aes128ctx *ctx, const uint8_t *key);
void aes128_ecb(uint8_t *out, const uint8_t *in, size_t nblocks, const aes128ctx *ctx);
void aes128_ctr(uint8_t *out, size_t outlen, const uint8_t *iv, const aes128ctx *ctx);
void aes128_ctx_release(aes128ctx *ctx);

void aes256_ecb_keyexp(aes256ctx *ctx, const uint8_t *key);
void aes256_ctr_keyexp(aes256ctx *ctx, const uint8_t *key);
void aes256_ecb(uint8_t *out, const uint8_t *in, size_t nblocks, const aes256ctx *ctx);
void aes256_ctr(uint8_t *out, size_t outlen, const uint8_t *iv, const aes256ctx *ctx);
void aes256_ctx_release(aes256ctx *ctx);

#endif
