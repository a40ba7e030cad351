/* One sponge, and the functions of fips202.h as its instances. */
#include "fips202.h"
#include "keccakf1600.h"

#define LANES    25
#define POSITION 25 /* where an incremental context counts the bytes used of its block */

/* The domain bits, followed by the first bit of the padding. */
#define SUFFIX_CSHAKE 0x04
#define SUFFIX_SHA3   0x06
#define SUFFIX_SHAKE  0x1F

#ifdef PROFILE_HASHING
#include "hal.h"
extern unsigned long long hash_cycles;
#define PROFILE_BEGIN() (hash_cycles -= hal_get_time())
#define PROFILE_END()   (hash_cycles += hal_get_time())
#else
#define PROFILE_BEGIN() ((void)0)
#define PROFILE_END()   ((void)0)
#endif

/* One copy serves every instance, however hard the compiler optimises. */
#define SHARED static __attribute__((noinline))

/* Volatile, so that wiping a dead state is not optimised away. */
SHARED void clear(volatile uint64_t *state)
{
    PROFILE_BEGIN();
    for (int i = 0; i < LANES; i++) {
        state[i] = 0;
    }
    PROFILE_END();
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

static void absorb_customised(uint64_t *state, unsigned rate, uint16_t cstm, const uint8_t *input, size_t length)
{
    /* The rate, a function name of 0 bits and a customisation of 16; zeros fill the block. */
    const uint8_t header[] = {1, (uint8_t)rate, 1, 0, 1, 16, (uint8_t)cstm, (uint8_t)(cstm >> 8)};
    const uint8_t zero = 0;

    clear(state);
    absorb(state, rate, 0, header, sizeof header);
    absorb(state, rate, rate - 1, &zero, 1);
    pad(state, rate, absorb(state, rate, 0, input, length), SUFFIX_CSHAKE);
}

static void squeeze_and_wipe(uint64_t *state, unsigned rate, uint8_t *output, size_t length)
{
    squeeze(state, rate, rate, output, length);
    clear(state);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of names

#define CONTEXT(name, type)                            \
    void name##_ctx_clone(type *dest, const type *src) \
    {                                                  \
        *dest = *src;                                  \
    }                                                  \
    void name##_ctx_release(type *state)               \
    {                                                  \
        clear(state->ctx);                             \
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
        squeeze(state->ctx, rate, rate, output, nblocks * (rate));                                           \
    }                                                                                                        \
    void name##_inc_finalize(name##incctx *state)                                                            \
    {                                                                                                        \
        pad(state->ctx, rate, (unsigned)state->ctx[POSITION], SUFFIX_SHAKE);                                 \
        state->ctx[POSITION] = rate;                                                                         \
    }                                                                                                        \
    void name##_inc_squeeze(uint8_t *output, size_t outlen, name##incctx *state)                             \
    {                                                                                                        \
        state->ctx[POSITION] = squeeze(state->ctx, rate, (unsigned)state->ctx[POSITION], output, outlen);    \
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
SHA3(sha3_256, SHA3_256_RATE, 32)
SHA3(sha3_384, SHA3_384_RATE, 48)
SHA3(sha3_512, SHA3_512_RATE, 64)
