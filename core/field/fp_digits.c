/* What is too rare or too simple for assembly, where an element is two digits: a0 + a1 cg, for p = c g^2 - 1.
 * A whole cg in the first digit is worth 1 in the second, and a whole g in the second is worth 1 in the first. */
#include <string.h>

#include "fp.h"
#include "words.h"

enum { DIGIT = FP_WORDS / 2, PIECE = DIGIT - 1, PIECES = 3 };

extern const limb words_limits[2][DIGIT];           /* cg and g */
extern const limb words_radix[P_WORDS];             /* R mod p */
extern const fp fp_piece_0, fp_piece_1, fp_piece_2; /* R^2 times the weight of each piece of an integer */

/* The negatives of those limits, and a word divided by a little more than the top word of each. */
extern const limb words_minus_limits[2][DIGIT], words_reciprocals[2][DIGIT];

/* Hands each digit's whole limits to the other, as far as its top word shows them. That leaves little more than p. */
OWN_FRAME void fp_settle(fp *a)
{
    limb wholes[2];

    for (size_t d = 0; d < 2; d++) {
        wholes[d] = (limb)((double_limb)a->word[d * DIGIT + DIGIT - 1] * words_reciprocals[d][0] >> FP_WORD_BITS);
    }
    for (size_t d = 0; d < 2; d++) {
        limb *const digit = a->word + d * DIGIT;
        double_limb sum = wholes[1 - d];

        for (size_t i = 0; i < DIGIT; i++, sum >>= FP_WORD_BITS) {
            sum += (double_limb)wholes[d] * words_minus_limits[d][i] + digit[i];
            digit[i] = (limb)sum;
        }
    }
    FP_BOUND(a, 2);
}

/* An odd digit gives its last 1 to the other, as a whole limit, which is even. */
void fp_half(fp *r, const fp *a)
{
    const ct_mask odd[2] = {ct_from_bit((uint32_t)a->word[0]), ct_from_bit((uint32_t)a->word[DIGIT])};

    FP_NEEDS(fp_half);
    for (size_t d = 0; d < 2; d++) {
        limb *const digit = r->word + d * DIGIT;

        words_halve(digit, DIGIT, words_add(digit, a->word + d * DIGIT, words_limits[d], DIGIT, odd[1 - d]));
    }
    FP_GIVES(fp_half);
}

/* r = the integer below p that the digits of a modular result stand for. */
SELDOM OWN_FRAME static void to_integer(limb r[FP_WORDS], const fp *a)
{
    memcpy(r, a->word, DIGIT * sizeof *r);
    for (size_t i = 0; i < DIGIT; i++) {
        r[DIGIT + i] = words_mul_add(r + i, words_limits[0], DIGIT, a->word[DIGIT + i]);
    }
    words_reduce_once(r, r, 0, words_p);
    words_reduce_once(r, r, 0, words_p); /* both digits at their bound make exactly 2p */
}

/* r = any integer, in Montgomery form. Each piece of it is small enough to be a first digit. */
SELDOM OWN_FRAME static void from_integer(fp *r, const limb a[FP_WORDS])
{
    const fp *const weights[PIECES] = {&fp_piece_0, &fp_piece_1, &fp_piece_2};

    *r = fp_zero;
    for (size_t i = 0; i < PIECES; i++) {
        const size_t rest = FP_WORDS - i * PIECE;
        fp piece = fp_zero;

        memcpy(piece.word, a + i * PIECE, (rest < PIECE ? rest : PIECE) * sizeof *a);
        FP_BOUND(&piece, 1);
        fp_mul(&piece, &piece, weights[i]);
        fp_add(r, r, &piece);
    }
}

SELDOM void fp_inv(fp *r, const fp *a)
{
    limb integer[FP_WORDS];

    FP_NEEDS(fp_inv);
    to_integer(integer, a);
    words_invert(integer, integer, words_radix);
    from_integer(r, integer);
    FP_KEEPS(fp_inv);
}

SELDOM ct_mask fp_is_zero(const fp *a)
{
    limb integer[FP_WORDS];

    FP_NEEDS(fp_is_zero);
    to_integer(integer, a);
    return words_are_zero(integer, FP_WORDS);
}

SELDOM void fp_from_bytes(fp *r, const uint8_t bytes[FP_BYTES])
{
    limb integer[FP_WORDS] = {0};

    words_or_bytes(integer, bytes, FP_BYTES);
    from_integer(r, integer);
}

SELDOM void fp_to_bytes(uint8_t bytes[FP_BYTES], const fp *a)
{
    fp plain = FP_CONSTANT(1);
    limb integer[FP_WORDS];

    fp_mul(&plain, a, &plain);
    to_integer(integer, &plain);
    words_to_bytes(bytes, integer, FP_BYTES);
}
