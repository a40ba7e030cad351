/* One sponge, and the functions of fips202.h and sp800-185.h as its instances. */
#include "fips202.h"
#include "keccakf1600.h"
#include "sp800-185.h"
#include "support/hash_profile.h"
#include "support/words.h"

#define LANES 25

/* Where an incremental context counts the bytes of its block that are absorbed, or that are left to squeeze.
 * Some of pqm4's schemes read and write this count themselves. */
#define POSITION 25

/* The domain bits, followed by the first bit of the padding. */
#define SUFFIX_CSHAKE 0x04
#define SUFFIX_SHA3   0x06
#define SUFFIX_SHAKE  0x1F

/* One copy serves every instance, however hard the compiler optimises. */
#define SHARED static __attribute__((noinline))

SHARED void clear(uint64_t *state)
{
    PROFILE_BEGIN();
    wipe_words(state, LANES * sizeof *state);
    PROFILE_END();
}

FRAME_WIPER(wipe_frames, 128)

/* The permutation leaves a part of the state in its frame. */
ALWAYS_INLINE void wipe(uint64_t *state)
{
    clear(state);
    wipe_frames();
}

/* Both absorb and squeeze take the position in the current block and return the new one. */
SHARED unsigned absorb(uint64_t *state, unsigned rate, unsigned position, const uint8_t *input, size_t length)
{
    PROFILE_BEGIN();
    while (length > 0) {
        const unsigned count = length < rate - position ? (unsigned)length : rate - position;

        KeccakF1600_StateXORBytes(state, input, position, count);
        input += count;
        length -= count;
        position += count;
        if (position == rate) {
            KeccakF1600_StatePermute(state);
            position = 0;
        }
    }
    PROFILE_END();
    return position;
}

/* Leaves the block full: the first squeeze permutes. */
SHARED void pad(uint64_t *state, unsigned rate, unsigned position, uint8_t suffix)
{
    static const uint8_t last_bit = 0x80;

    PROFILE_BEGIN();
    KeccakF1600_StateXORBytes(state, &suffix, position, 1);
    KeccakF1600_StateXORBytes(state, &last_bit, rate - 1, 1);
    PROFILE_END();
}

SHARED unsigned squeeze(uint64_t *state, unsigned rate, unsigned position, uint8_t *output, size_t length)
{
    PROFILE_BEGIN();
    while (length > 0) {
        unsigned count;

        if (position == rate) {
            KeccakF1600_StatePermute(state);
            position = 0;
        }
        count = length < rate - position ? (unsigned)length : rate - position;
        KeccakF1600_StateExtractBytes(state, output, position, count);
        output += count;
        length -= count;
        position += count;
    }
    PROFILE_END();
    return position;
}

static void absorb_whole(uint64_t *state, unsigned rate, uint8_t suffix, const uint8_t *input, size_t length)
{
    clear(state);
    pad(state, rate, absorb(state, rate, 0, input, length), suffix);
}

/* SP 800-185's left_encode: the count of the number's bytes, then those, big-endian. */
static unsigned absorb_number(uint64_t *state, unsigned rate, unsigned position, uint64_t number)
{
    uint8_t encoded[1 + sizeof number];
    uint8_t count = 0;

    do {
        encoded[sizeof number - count++] = (uint8_t)number;
        number >>= 8;
    } while (number != 0);
    encoded[sizeof number - count] = count;
    return absorb(state, rate, position, &encoded[sizeof number - count], count + 1U);
}

/* Starts cSHAKE with the rate and both strings, each after its length in bits. Zeros fill the last block. */
SHARED void customise(uint64_t *state, unsigned rate, const uint8_t *name, size_t namelen, const uint8_t *cstm,
                      size_t cstmlen)
{
    const uint8_t zero = 0;
    unsigned position;

    clear(state);
    position = absorb_number(state, rate, 0, rate);
    position = absorb(state, rate, absorb_number(state, rate, position, 8ULL * namelen), name, namelen);
    position = absorb(state, rate, absorb_number(state, rate, position, 8ULL * cstmlen), cstm, cstmlen);
    if (position != 0) {
        absorb(state, rate, rate - 1, &zero, 1);
    }
}

static void absorb_customised(uint64_t *state, unsigned rate, uint16_t cstm, const uint8_t *input, size_t length)
{
    const uint8_t bytes[] = {(uint8_t)cstm, (uint8_t)(cstm >> 8)};

    customise(state, rate, NULL, 0, bytes, sizeof bytes);
    pad(state, rate, absorb(state, rate, 0, input, length), SUFFIX_CSHAKE);
}

static void squeeze_and_wipe(uint64_t *state, unsigned rate, uint8_t *output, size_t length)
{
    squeeze(state, rate, rate, output, length);
    wipe(state);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names

#define CONTEXT(name, type)                            \
    void name##_ctx_clone(type *dest, const type *src) \
    {                                                  \
        *dest = *src;                                  \
    }                                                  \
    void name##_ctx_release(type *state)               \
    {                                                  \
        wipe(state->ctx);                              \
    }

#define INCREMENTAL(name, rate)                                                                        \
    CONTEXT(name##_inc, name##incctx)                                                                  \
    void name##_inc_init(name##incctx *state)                                                          \
    {                                                                                                  \
        clear(state->ctx);                                                                             \
        state->ctx[POSITION] = 0;                                                                      \
    }                                                                                                  \
    void name##_inc_absorb(name##incctx *state, const uint8_t *input, size_t inlen)                    \
    {                                                                                                  \
        state->ctx[POSITION] = absorb(state->ctx, rate, (unsigned)state->ctx[POSITION], input, inlen); \
    }

#define SHAKE(name, rate)                                                                                    \
    CONTEXT(name, name##ctx)                                                                                 \
    INCREMENTAL(name, rate)                                                                                  \
    void name(uint8_t *output, size_t outlen, const uint8_t *input, size_t inlen)                            \
    {                                                                                                        \
        uint64_t state[LANES];                                                                               \
        absorb_whole(state, rate, SUFFIX_SHAKE, input, inlen);                                               \
        squeeze_and_wipe(state, rate, output, outlen);                                                       \
    }                                                                                                        \
    void name##_absorb(name##ctx *state, const uint8_t *input, size_t inlen)                                 \
    {                                                                                                        \
        absorb_whole(state->ctx, rate, SUFFIX_SHAKE, input, inlen);                                          \
    }                                                                                                        \
    void name##_squeezeblocks(uint8_t *output, size_t nblocks, name##ctx *state)                             \
    {                                                                                                        \
        squeeze(state->ctx, rate, rate, output, nblocks *(rate));                                            \
    }                                                                                                        \
    void name##_inc_finalize(name##incctx *state)                                                            \
    {                                                                                                        \
        pad(state->ctx, rate, (unsigned)state->ctx[POSITION], SUFFIX_SHAKE);                                 \
        state->ctx[POSITION] = 0;                                                                            \
    }                                                                                                        \
    void name##_inc_squeeze(uint8_t *output, size_t outlen, name##incctx *state)                             \
    {                                                                                                        \
        const unsigned used = rate - (unsigned)state->ctx[POSITION];                                         \
        state->ctx[POSITION] = rate - squeeze(state->ctx, rate, used, output, outlen);                       \
    }                                                                                                        \
    void c##name##_simple(uint8_t *output, size_t outlen, uint16_t cstm, const uint8_t *input, size_t inlen) \
    {                                                                                                        \
        uint64_t state[LANES];                                                                               \
        absorb_customised(state, rate, cstm, input, inlen);                                                  \
        squeeze_and_wipe(state, rate, output, outlen);                                                       \
    }                                                                                                        \
    void c##name##_simple_absorb(name##ctx *state, uint16_t cstm, const uint8_t *input, size_t inlen)        \
    {                                                                                                        \
        absorb_customised(state->ctx, rate, cstm, input, inlen);                                             \
    }                                                                                                        \
    void c##name##_simple_squeezeblocks(uint8_t *output, size_t nblocks, name##ctx *state)                   \
    {                                                                                                        \
        name##_squeezeblocks(output, nblocks, state);                                                        \
    }

#define CSHAKE(base, rate)                                                                                 \
    CONTEXT(c##base##_inc, base##incctx)                                                                   \
    void c##base##_inc_init(base##incctx *state, const uint8_t *name, size_t namelen, const uint8_t *cstm, \
                            size_t cstmlen)                                                                \
    {                                                                                                      \
        customise(state->ctx, rate, name, namelen, cstm, cstmlen);                                         \
        state->ctx[POSITION] = 0;                                                                          \
    }                                                                                                      \
    void c##base##_inc_absorb(base##incctx *state, const uint8_t *input, size_t inlen)                     \
    {                                                                                                      \
        base##_inc_absorb(state, input, inlen);                                                            \
    }                                                                                                      \
    void c##base##_inc_finalize(base##incctx *state)                                                       \
    {                                                                                                      \
        pad(state->ctx, rate, (unsigned)state->ctx[POSITION], SUFFIX_CSHAKE);                              \
        state->ctx[POSITION] = 0;                                                                          \
    }                                                                                                      \
    void c##base##_inc_squeeze(uint8_t *output, size_t outlen, base##incctx *state)                        \
    {                                                                                                      \
        base##_inc_squeeze(output, outlen, state);                                                         \
    }                                                                                                      \
    void c##base(uint8_t *output, size_t outlen, const uint8_t *name, size_t namelen, const uint8_t *cstm, \
                 size_t cstmlen, const uint8_t *input, size_t inlen)                                       \
    {                                                                                                      \
        uint64_t state[LANES];                                                                             \
        customise(state, rate, name, namelen, cstm, cstmlen);                                              \
        pad(state, rate, absorb(state, rate, 0, input, inlen), SUFFIX_CSHAKE);                             \
        squeeze_and_wipe(state, rate, output, outlen);                                                     \
    }

#define SHA3(name, rate, digest_bytes)                                      \
    INCREMENTAL(name, rate)                                                 \
    void name(uint8_t *output, const uint8_t *input, size_t inlen)          \
    {                                                                       \
        uint64_t state[LANES];                                              \
        absorb_whole(state, rate, SUFFIX_SHA3, input, inlen);               \
        squeeze_and_wipe(state, rate, output, digest_bytes);                \
    }                                                                       \
    void name##_inc_finalize(uint8_t *output, name##incctx *state)          \
    {                                                                       \
        pad(state->ctx, rate, (unsigned)state->ctx[POSITION], SUFFIX_SHA3); \
        squeeze_and_wipe(state->ctx, rate, output, digest_bytes);           \
    }

// NOLINTEND(bugprone-macro-parentheses)

SHAKE(shake128, SHAKE128_RATE)
SHAKE(shake256, SHAKE256_RATE)
CSHAKE(shake128, SHAKE128_RATE)
CSHAKE(shake256, SHAKE256_RATE)
SHA3(sha3_256, SHA3_256_RATE, 32)
SHA3(sha3_384, SHA3_384_RATE, 48)
SHA3(sha3_512, SHA3_512_RATE, 64)
