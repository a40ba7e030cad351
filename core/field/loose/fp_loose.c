/* What is too rare for a kernel, where an element is two digits x0 + x1 X in limbs that do not fill their words.
 *
 * Limbs are signed and may exceed LIMB_BITS; digits are never negative. As p = gX - 1, both (X, -1) and (-1, g) are
 * zero modulo p. gen/field/loose.py states the bounds. */
#include "loose.h"
#include "words.h"

#define TOP (FP_WORDS - 2) /* the last limb of the first digit */

extern const fp fp_radix_squared; /* R in Montgomery form */
extern const fp fp_chunk_radix;   /* 256^CHUNK_BYTES in Montgomery form */
extern const limb words_x[P_WORDS];

static limb excess(limb word)
{
    return (limb)((signed_limb)word >> LIMB_BITS);
}

/* Leaves every limb but the last of each digit within LIMB_BITS, and none negative. */
static void carry(fp *a)
{
    for (size_t i = 0; i < TOP; i++) {
        a->word[i + 2] += excess(a->word[i]);
        a->word[i] &= ((limb)1 << LIMB_BITS) - 1;
    }
}

/* Adds (X, -1) for the first digit or (-1, g) for the second, `times` times. */
static void add_zero(fp *a, size_t digit, limb times)
{
    for (size_t i = digit; i < FP_WORDS; i += 2) {
        a->word[i] += times * loose_bases[i];
    }
    a->word[1 - digit] -= times;
}

/* Leaves a little over p. The last two limbs give a digit to within one unit of the last. */
void fp_settle(fp *a)
{
    for (size_t digit = 0; digit < 2; digit++) {
        const limb estimate = a->word[TOP + digit] + excess(a->word[TOP - 2 + digit]);
        limb times = 0;

        for (limb multiple = 1; multiple < 4; multiple++) {
            const limb margin = multiple * (loose_bases[TOP + digit] + 1) - estimate;

            times += limb_mask(ct_from_bit((uint32_t)(margin >> (FP_WORD_BITS - 1))));
        }
        add_zero(a, digit, times);
    }
    carry(a);
    FP_BOUND(a, 2);
}

/* X and g are even, so adding one zero to an odd digit's neighbour makes that digit even. */
void fp_half(fp *r, const fp *a)
{
    FP_NEEDS(fp_half);
    *r = *a;
    for (size_t digit = 0; digit < 2; digit++) {
        add_zero(r, 1 - digit, ct_from_bit((uint32_t)r->word[digit]) & 1U);
    }
    carry(r);
    for (size_t i = 0; i < FP_WORDS; i++) {
        r->word[i] = r->word[i] >> 1 | (i < TOP ? (r->word[i + 2] & 1U) << (LIMB_BITS - 1) : 0);
    }
    FP_GIVES(fp_half);
}

/* r = r 2^LIMB_BITS + low */
static void shift_in(limb r[P_WORDS], limb low)
{
    double_limb sum = low;

    for (size_t i = 0; i < P_WORDS; i++, sum >>= FP_WORD_BITS) {
        sum += (double_limb)r[i] << LIMB_BITS;
        r[i] = (limb)sum;
    }
}

/* r = the integer below p that a stands for. */
static void to_integer(limb r[P_WORDS], const fp *a)
{
    fp plain = FP_CONSTANT(1);

    fp_mul(&plain, a, &plain); /* at most (X, g), which is below 2p as an integer */
    carry(&plain);
    for (size_t i = 0; i < P_WORDS; i++) {
        r[i] = 0;
    }
    for (size_t j = LIMBS; j-- > 0;) {
        shift_in(r, plain.word[2 * j]);
        words_mul_add(r, words_x, P_WORDS, plain.word[2 * j + 1]);
    }
    words_reduce_once(r, r, 0, words_p);
}

void fp_to_bytes(uint8_t bytes[FP_BYTES], const fp *a)
{
    limb integer[P_WORDS];

    to_integer(integer, a);
    words_to_bytes(bytes, integer, FP_BYTES);
}

/* Horner's rule on chunks that each fit the first digit, which spares a division by X. */
void fp_from_bytes(fp *r, const uint8_t bytes[FP_BYTES])
{
    fp plain = fp_zero;

    for (size_t i = FP_BYTES; i-- > 0;) {
        const size_t bit = 8 * (i % CHUNK_BYTES);

        plain.word[2 * (bit / LIMB_BITS)] += ((limb)bytes[i] << bit % LIMB_BITS) & (((limb)1 << LIMB_BITS) - 1);
        plain.word[2 * (bit / LIMB_BITS + 1)] += (limb)bytes[i] >> (LIMB_BITS - bit % LIMB_BITS);
        if (bit == 0) {
            FP_BOUND(&plain, 3);
            fp_mul(&plain, &plain, i > 0 ? &fp_chunk_radix : &fp_radix_squared);
        }
    }
    *r = plain;
}

void fp_inv(fp *r, const fp *a)
{
    static const limb one[P_WORDS] = {1};
    limb integer[P_WORDS];
    uint8_t bytes[FP_BYTES];

    FP_NEEDS(fp_inv);
    to_integer(integer, a);
    words_invert(integer, integer, one);
    words_to_bytes(bytes, integer, FP_BYTES);
    fp_from_bytes(r, bytes);
}

ct_mask fp_is_zero(const fp *a)
{
    limb integer[P_WORDS];

    FP_NEEDS(fp_is_zero);
    to_integer(integer, a);
    return words_are_zero(integer, P_WORDS);
}
