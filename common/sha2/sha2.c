/* Padding and counting, and the functions of sha2.h as their instances. */
#include <string.h>

#include "crypto_hashblocks_sha512.h"
#include "sha2.h"
#include "sha2/compress.h"
#include "support/hash_profile.h"
#include "support/words.h"

#define COUNT_BYTES 8

/* A block is twice as long as the state, and ends with a length of an eighth of its own. */
struct family {
    size_t state_bytes;
    void (*compress)(uint8_t *state, const uint8_t *block);
    void (*wipe_frame)(void); /* of `compress`, which holds the message schedule */
};

FRAME_WIPER(wipe_small_frame, 296)
FRAME_WIPER(wipe_large_frame, 744)

#define SMALL ((struct family){32, sha256_compress, wipe_small_frame})
#define LARGE ((struct family){64, sha512_compress, wipe_large_frame})

ALWAYS_INLINE uint64_t load_count(const uint8_t *bytes)
{
    return (uint64_t)load_big_endian(bytes) << 32 | load_big_endian(bytes + 4);
}

ALWAYS_INLINE void store_count(uint8_t *bytes, uint64_t count)
{
    store_big_endian(bytes, (uint32_t)(count >> 32));
    store_big_endian(bytes + 4, (uint32_t)count);
}

ALWAYS_INLINE void add_blocks(struct family family, uint8_t *context, const uint8_t *in, size_t blocks)
{
    uint8_t *const count = context + family.state_bytes;

    PROFILE_BEGIN();
    store_count(count, load_count(count) + (uint64_t)blocks * 2 * family.state_bytes);
    for (; blocks != 0; blocks--, in += 2 * family.state_bytes) {
        family.compress(context, in);
    }
    PROFILE_END();
}

ALWAYS_INLINE void finish(struct family family, uint8_t *context, const uint8_t *in, size_t length)
{
    const size_t block_bytes = 2 * family.state_bytes;
    const size_t rest = length % block_bytes;
    uint8_t block[block_bytes] __attribute__((aligned(4)));

    add_blocks(family, context, in, length / block_bytes);
    PROFILE_BEGIN();
    wipe_words(block, block_bytes);
    if (rest != 0) {
        memcpy(block, in + (length - rest), rest);
    }
    block[rest] = 0x80;
    if (rest >= block_bytes - block_bytes / 8) {
        family.compress(context, block);
        wipe_words(block, block_bytes);
    }
    store_count(block + block_bytes - COUNT_BYTES, 8 * (load_count(context + family.state_bytes) + rest));
    family.compress(context, block);
    wipe_words(block, block_bytes);
    family.wipe_frame();
    PROFILE_END();
}

int crypto_hashblocks_sha512(unsigned char *state, const unsigned char *in, unsigned long long inlen)
{
    PROFILE_BEGIN();
    for (; inlen >= 128; inlen -= 128, in += 128) {
        sha512_compress(state, in);
    }
    wipe_large_frame();
    PROFILE_END();
    return (int)inlen;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names

#define SHA2(name, family, digest_bytes)                                                      \
    void name##_inc_init(name##ctx *state)                                                    \
    {                                                                                         \
        memcpy(state->ctx, name##_initial, sizeof name##_initial);                            \
        store_count(state->ctx + sizeof name##_initial, 0);                                   \
    }                                                                                         \
    void name##_inc_blocks(name##ctx *state, const uint8_t *in, size_t inblocks)              \
    {                                                                                         \
        add_blocks(family, state->ctx, in, inblocks);                                         \
        family.wipe_frame();                                                                  \
    }                                                                                         \
    void name##_inc_finalize(uint8_t *out, name##ctx *state, const uint8_t *in, size_t inlen) \
    {                                                                                         \
        finish(family, state->ctx, in, inlen);                                                \
        memcpy(out, state->ctx, digest_bytes);                                                \
    }                                                                                         \
    void name##_inc_ctx_clone(name##ctx *dest, const name##ctx *src)                          \
    {                                                                                         \
        *dest = *src;                                                                         \
    }                                                                                         \
    void name##_inc_ctx_release(name##ctx *state)                                             \
    {                                                                                         \
        wipe_words(state, sizeof *state);                                                     \
    }                                                                                         \
    void name(uint8_t *out, const uint8_t *in, size_t inlen)                                  \
    {                                                                                         \
        name##ctx state;                                                                      \
        name##_inc_init(&state);                                                              \
        name##_inc_finalize(out, &state, in, inlen);                                          \
        name##_inc_ctx_release(&state);                                                       \
    }

// NOLINTEND(bugprone-macro-parentheses)

SHA2(sha224, SMALL, 28)
SHA2(sha256, SMALL, 32)
SHA2(sha384, LARGE, 48)
SHA2(sha512, LARGE, 64)
