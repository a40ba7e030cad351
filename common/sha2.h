/* SHA-2 (FIPS 180-4), with pqm4's names and contexts.
 *
 * _inc_blocks takes whole blocks: 64 bytes for SHA-224 and SHA-256, 128 for SHA-384 and SHA-512. _inc_finalize takes
 * the rest, of any length. _inc_ctx_release wipes a context. Time depends on lengths only, and nothing needs alignment. */
#ifndef SHA2_H
#define SHA2_H

#include <stddef.h>
#include <stdint.h>

/* The state, then the count of bytes so far, all big-endian. */
typedef struct {
    uint8_t ctx[40];
} sha224ctx;
typedef struct {
    uint8_t ctx[40];
} sha256ctx;
typedef struct {
    uint8_t ctx[72];
} sha384ctx;
typedef struct {
    uint8_t ctx[72];
} sha512ctx;

void sha224(uint8_t *out, const uint8_t *in, size_t inlen);
void sha224_inc_init(sha224ctx *state);
void sha224_inc_blocks(sha224ctx *state, const uint8_t *in, size_t inblocks);
void sha224_inc_finalize(uint8_t *out, sha224ctx *state, const uint8_t *in, size_t inlen);
void sha224_inc_ctx_clone(sha224ctx *dest, const sha224ctx *src);
void sha224_inc_ctx_release(sha224ctx *state);

void sha256(uint8_t *out, const uint8_t *in, size_t inlen);
void sha256_inc_init(sha256ctx *state);
void sha256_inc_blocks(sha256ctx *state, const uint8_t *in, size_t inblocks);
void sha256_inc_finalize(uint8_t *out, sha256ctx *state, const uint8_t *in, size_t inlen);
void sha256_inc_ctx_clone(sha256ctx *dest, const sha256ctx *src);
void sha256_inc_ctx_release(sha256ctx *state);

void sha384(uint8_t *out, const uint8_t *in, size_t inlen);
void sha384_inc_init(sha384ctx *state);
void sha384_inc_blocks(sha384ctx *state, const uint8_t *in, size_t inblocks);
void sha384_inc_finalize(uint8_t *out, sha384ctx *state, const uint8_t *in, size_t inlen);
void sha384_inc_ctx_clone(sha384ctx *dest, const sha384ctx *src);
void sha384_inc_ctx_release(sha384ctx *state);

void sha512(uint8_t *out, const uint8_t *in, size_t inlen);
void sha512_inc_init(sha512ctx *state);
void sha512_inc_blocks(sha512ctx *state, const uint8_t *in, size_t inblocks);
void sha512_inc_finalize(uint8_t *out, sha512ctx *state, const uint8_t *in, size_t inlen);
void sha512_inc_ctx_clone(sha512ctx *dest, const sha512ctx *src);
void sha512_inc_ctx_release(sha512ctx *state);

#endif
