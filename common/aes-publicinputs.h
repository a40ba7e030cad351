/* The functions of aes.h at twice the speed, for keys and data that are no secret: their bytes decide addresses. */
#ifndef AES_PUBLICINPUTS_H
#define AES_PUBLICINPUTS_H

#include "aes.h"

/* These have pqm4's sizes, of which the round keys take a quarter. */
typedef struct {
    uint32_t sk_exp[176];
} aes128ctx_publicinputs;
typedef struct {
    uint32_t sk_exp[208];
} aes192ctx_publicinputs;
typedef struct {
    uint32_t sk_exp[240];
} aes256ctx_publicinputs;

void aes128_ecb_keyexp_publicinputs(aes128ctx_publicinputs *ctx, const uint8_t *key);
void aes128_ctr_keyexp_publicinputs(aes128ctx_publicinputs *ctx, const uint8_t *key);
void aes128_ecb_publicinputs(uint8_t *out, const uint8_t *in, size_t nblocks, const aes128ctx_publicinputs *ctx);
void aes128_ctr_publicinputs(uint8_t *out, size_t outlen, const uint8_t *iv, const aes128ctx_publicinputs *ctx);
void aes128_ctx_release_publicinputs(aes128ctx_publicinputs *ctx);

void aes192_ecb_keyexp_publicinputs(aes192ctx_publicinputs *ctx, const uint8_t *key);
void aes192_ctr_keyexp_publicinputs(aes192ctx_publicinputs *ctx, const uint8_t *key);
void aes192_ecb_publicinputs(uint8_t *out, const uint8_t *in, size_t nblocks, const aes192ctx_publicinputs *ctx);
void aes192_ctr_publicinputs(uint8_t *out, size_t outlen, const uint8_t *iv, const aes192ctx_publicinputs *ctx);
void aes192_ctx_release_publicinputs(aes192ctx_publicinputs *ctx);

void aes256_ecb_keyexp_publicinputs(aes256ctx_publicinputs *ctx, const uint8_t *key);
void aes256_ctr_keyexp_publicinputs(aes256ctx_publicinputs *ctx, const uint8_t *key);
void aes256_ecb_publicinputs(uint8_t *out, const uint8_t *in, size_t nblocks, const aes256ctx_publicinputs *ctx);
void aes256_ctr_publicinputs(uint8_t *out, size_t outlen, const uint8_t *iv, const aes256ctx_publicinputs *ctx);
void aes256_ctx_release_publicinputs(aes256ctx_publicinputs *ctx);

#endif
