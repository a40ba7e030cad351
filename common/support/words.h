/* Words to and from bytes of any alignment, for the hashes and the cipher. Every processor here is little-endian. */
#ifndef COMMON_WORDS_H
#define COMMON_WORDS_H

#include <stddef.h>
#include <stdint.h>

/* Inlined at every optimisation level, where constant arguments choose the instructions. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned_word;

ALWAYS_INLINE uint32_t load_word(const uint8_t *bytes)
{
    return *(const unaligned_word *)bytes;
}

ALWAYS_INLINE void store_word(uint8_t *bytes, uint32_t word)
{
    *(unaligned_word *)bytes = word;
}

ALWAYS_INLINE uint32_t load_big_endian(const uint8_t *bytes)
{
    return __builtin_bswap32(load_word(bytes));
}

ALWAYS_INLINE void store_big_endian(uint8_t *bytes, uint32_t word)
{
    store_word(bytes, __builtin_bswap32(word));
}

ALWAYS_INLINE uint32_t rotate_right(uint32_t x, unsigned count)
{
    return x >> (count & 31) | x << (-count & 31);
}

/* Exchanges the bits of *low under mask << shift with the bits of *high under mask. */
ALWAYS_INLINE void exchange_bits(uint32_t *low, uint32_t *high, unsigned shift, uint32_t mask)
{
    const uint32_t difference = (*low >> shift ^ *high) & mask;

    *high ^= difference;
    *low ^= difference << shift;
}

/* Zeroes a whole number of words. Volatile, so that wiping a dead secret is not optimised away. */
ALWAYS_INLINE void wipe_words(void *start, size_t bytes)
{
#pragma GCC unroll 64
    for (size_t i = 0; i < bytes / 4; i++) {
        ((volatile unaligned_word *)start)[i] = 0;
    }
}

/* The depths are those of Thumb code at -O3. Other frames may be larger. */
#if !defined(__thumb2__) || !defined(__OPTIMIZE__)
#define FRAME_MARGIN 1024
#elif defined(__OPTIMIZE_SIZE__)
#define FRAME_MARGIN 64
#else
#define FRAME_MARGIN 0
#endif

/* Defines a function that zeroes the frames of its caller's earlier callees, to a depth of `bytes`. */
#define FRAME_WIPER(name, bytes)                                   \
    static __attribute__((noinline)) void name##_below(void)       \
    {                                                              \
        uint32_t frames[((bytes) + FRAME_MARGIN) / 4];             \
        wipe_words(frames, sizeof frames);                         \
    }                                                              \
    static inline void name(void)                                  \
    {                                                              \
        name##_below();                                            \
        __asm__ volatile(""); /* a tail call would start higher */ \
    }

#endif
