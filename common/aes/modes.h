/* ECB and CTR, and the functions of aes.h as their instances. The file that includes this first defines
 * BATCH_BLOCKS (1 or 2), ENCRYPT as a function that encrypts so many blocks, and IS_SECRET. */
#include <string.h>

#include "aes.h"
#include "support/hash_profile.h"
#include "support/words.h"

#define BATCH_BYTES (BATCH_BLOCKS * AES_BLOCKBYTES)

FRAME_WIPER(wipe_frames, 216)

/* Follows the cipher or its key expansion. */
ALWAYS_INLINE void wipe_working_values(uint8_t *batch)
{
    if (IS_SECRET) {
        wipe_words(batch, batch ? BATCH_BYTES : 0);
        wipe_frames();
    }
}

ALWAYS_INLINE void ecb(uint8_t *out, const uint8_t *in, size_t blocks, const uint32_t *keys, unsigned rounds)
{
    uint8_t batch[BATCH_BYTES];

    PROFILE_BEGIN();
    for (; blocks >= BATCH_BLOCKS; blocks -= BATCH_BLOCKS, in += BATCH_BYTES, out += BATCH_BYTES) {
        ENCRYPT(out, in, keys, rounds);
    }
    if (blocks != 0) {
        wipe_words(batch, sizeof batch);
        __builtin_memcpy(batch, in, AES_BLOCKBYTES);
        ENCRYPT(batch, batch, keys, rounds);
        __builtin_memcpy(out, batch, AES_BLOCKBYTES);
    }
    wipe_working_values(batch);
    PROFILE_END();
}

ALWAYS_INLINE void ctr(uint8_t *out, size_t length, const uint8_t *iv, const uint32_t *keys, unsigned rounds)
{
    uint8_t batch[BATCH_BYTES];
    uint32_t counter = 0;

    PROFILE_BEGIN();
    for (unsigned block = 0; block < BATCH_BYTES; block += AES_BLOCKBYTES) {
        memcpy(batch + block, iv, AESCTR_NONCEBYTES);
    }
    for (; length != 0; length -= BATCH_BYTES, out += BATCH_BYTES) {
        for (unsigned block = 0; block < BATCH_BYTES; block += AES_BLOCKBYTES) {
            store_big_endian(batch + block + AESCTR_NONCEBYTES, counter++);
        }
        if (length < BATCH_BYTES) {
            ENCRYPT(batch, batch, keys, rounds);
            memcpy(out, batch, length);
            break;
        }
        ENCRYPT(out, batch, keys, rounds);
    }
    wipe_working_values(batch);
    PROFILE_END();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names

#define AES(bits, suffix, expand)                                                                                    \
    void aes##bits##_ecb_keyexp##suffix(aes##bits##ctx##suffix *ctx, const uint8_t *key)                             \
    {                                                                                                                \
        PROFILE_BEGIN();                                                                                             \
        expand(ctx->sk_exp, key, 6 + bits / 32);                                                                     \
        wipe_working_values(NULL);                                                                                   \
        PROFILE_END();                                                                                               \
    }                                                                                                                \
    void aes##bits##_ctr_keyexp##suffix(aes##bits##ctx##suffix *ctx, const uint8_t *key)                             \
    {                                                                                                                \
        aes##bits##_ecb_keyexp##suffix(ctx, key);                                                                    \
    }                                                                                                                \
    void aes##bits##_ecb##suffix(uint8_t *out, const uint8_t *in, size_t nblocks, const aes##bits##ctx##suffix *ctx) \
    {                                                                                                                \
        ecb(out, in, nblocks, ctx->sk_exp, 6 + bits / 32);                                                           \
    }                                                                                                                \
    void aes##bits##_ctr##suffix(uint8_t *out, size_t outlen, const uint8_t *iv, const aes##bits##ctx##suffix *ctx)  \
    {                                                                                                                \
        ctr(out, outlen, iv, ctx->sk_exp, 6 + bits / 32);                                                            \
    }                                                                                                                \
    void aes##bits##_ctx_release##suffix(aes##bits##ctx##suffix *ctx)                                                \
    {                                                                                                                \
        wipe_words(ctx, IS_SECRET ? sizeof *ctx : 0);                                                                \
    }

// NOLINTEND(bugprone-macro-parentheses)
