/* Secret choices as masks. Every mask is made here. */
#ifndef SIKE_CT_H
#define SIKE_CT_H

#include <stddef.h>
#include <stdint.h>

/* Keeps a function's frame apart from its caller's, so that the stack holds one phase at a time. */
#define OWN_FRAME __attribute__((noinline))

/* For what runs once or twice in an operation: it is compiled for size. */
#define SELDOM __attribute__((cold))

/* All zeros or all ones. */
typedef uint32_t ct_mask;

/* The mask for the lowest bit of x. The barrier hides its two values, so no compiler can bring a branch back. */
static inline ct_mask ct_from_bit(uint32_t x)
{
    ct_mask mask = 0U - (x & 1U);

    __asm__("" : "+r"(mask));
    return mask;
}

static inline ct_mask ct_is_negative(int32_t x)
{
    return ct_from_bit((uint32_t)x >> 31);
}

static inline ct_mask ct_is_zero(uint32_t x)
{
    return ct_from_bit((~x & (x - 1U)) >> 31);
}

/* if_set where mask is all ones, else if_clear. */
static inline uint32_t ct_select(ct_mask mask, uint32_t if_set, uint32_t if_clear)
{
    return if_clear ^ (mask & (if_set ^ if_clear));
}

/* Bit `index` of a little-endian number. The index is public. */
static inline uint32_t ct_bit(const uint8_t *number, size_t index)
{
    return ((uint32_t)number[index / 8] >> (index % 8)) & 1U;
}

static inline ct_mask ct_equal(const uint8_t *a, const uint8_t *b, size_t size)
{
    uint32_t difference = 0;

    for (size_t i = 0; i < size; i++) {
        difference |= (uint32_t)(a[i] ^ b[i]);
    }
    return ct_is_zero(difference);
}

#endif
