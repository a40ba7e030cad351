/* Sums and products in plain C, on the limbs of fp_loose.c.
 *
 * A column of products fits two words, so nothing here needs a carry flag, which C cannot reach and RISC-V lacks.
 * Columns wrap while they grow. gen/isa/portable.py chooses limbs for which each ends within its signed range. */
#include "fp2.h"
#include "loose.h"

#define COLUMNS  (2 * LIMBS - 1)
#define INLINE   static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

/* One column of each digit. */
typedef struct {
    double_limb first, second;
} column;

/* With s = (x0 + x1) y0, the digits of xy are s + x1 (c y1 - y0) and s + x0 (y1 - y0): three products for four. */
typedef struct {
    limb x_sum[LIMBS], for_first[LIMBS], for_second[LIMBS];
    const fp *x, *y;
} factors;

INLINE double_limb times(limb a, limb b)
{
    return (double_limb)((signed_double_limb)(signed_limb)a * (signed_limb)b);
}

INLINE void set_factors(factors *f, const fp *x, const fp *y)
{
    f->x = x;
    f->y = y;
    UNROLLED
    for (size_t j = 0; j < LIMBS; j++) {
        f->x_sum[j] = x->word[2 * j] + x->word[2 * j + 1];
        f->for_first[j] = X_SQUARED * y->word[2 * j + 1] - y->word[2 * j];
        f->for_second[j] = y->word[2 * j + 1] - y->word[2 * j];
    }
}

INLINE void add_products(column *t, const factors *f, size_t k)
{
    const size_t low = k < LIMBS ? 0 : k - (LIMBS - 1);
    const size_t high = k < LIMBS ? k + 1 : LIMBS;
    double_limb s = 0;

    UNROLLED
    for (size_t i = low; i < high; i++) {
        s += times(f->x_sum[i], f->y->word[2 * (k - i)]);
    }
    t->first += s;
    t->second += s;
    UNROLLED
    for (size_t i = low; i < high; i++) {
        t->first += times(f->x->word[2 * i + 1], f->for_first[k - i]);
    }
    UNROLLED
    for (size_t i = low; i < high; i++) {
        t->second += times(f->x->word[2 * i], f->for_second[k - i]);
    }
}

/* Takes the lowest limb out of t. */
INLINE limb shift_out(double_limb *t)
{
    const limb low = (limb)*t & (((limb)1 << LIMB_BITS) - 1);

    *t = (double_limb)((signed_double_limb)*t >> LIMB_BITS);
    return low;
}

/* r = (xy + addend)/R. Adding (q0 + q1 X) p is adding q1 X - q0 to the first digit and q0 g - q1 to the second, so the
 * limbs of q are those that leave the columns. r may be x or y: a limb is written after its last use. */
INLINE void montgomery(fp *r, const fp *x, const fp *y, const column *addend)
{
    limb q[2 * REDUCTION_ROWS];
    column t = {0, 0};
    factors f;

    set_factors(&f, x, y);
    UNROLLED
    for (size_t k = 0; k < REDUCTION_ROWS + LIMBS - 1; k++) {
        limb *const out = k < REDUCTION_ROWS ? &q[2 * k] : &r->word[2 * (k - REDUCTION_ROWS)];

        if (addend && k < COLUMNS) {
            t.first += addend[k].first;
            t.second += addend[k].second;
        }
        add_products(&t, &f, k);
        UNROLLED
        for (size_t j = ZERO_LIMBS; j < LIMBS; j++) {
            if (j <= k && k - j < REDUCTION_ROWS) {
                t.first += (double_limb)q[2 * (k - j) + 1] * loose_bases[2 * j];
                t.second += (double_limb)q[2 * (k - j)] * loose_bases[2 * j + 1];
            }
        }
        out[0] = shift_out(&t.first);
        out[1] = shift_out(&t.second);
    }
    r->word[FP_WORDS - 2] = (limb)t.first;
    r->word[FP_WORDS - 1] = (limb)t.second;
}

OWN_FRAME void fp_mul(fp *r, const fp *a, const fp *b)
{
    montgomery(r, a, b, NULL);
}

OWN_FRAME static void mul_add_reduce(fp *r, const fp *a, const fp *b, const column addend[COLUMNS])
{
    montgomery(r, a, b, addend);
}

void fp_add_lazy(fp *r, const fp *a, const fp *b)
{
    for (size_t i = 0; i < FP_WORDS; i++) {
        r->word[i] = a->word[i] + b->word[i];
    }
}

void fp_sub_lazy(fp *r, const fp *a, const fp *b, uint32_t k)
{
    for (size_t i = 0; i < FP_WORDS; i++) {
        r->word[i] = a->word[i] - b->word[i] + k * loose_p[i];
    }
}

/* With shared = (a.re - a.im) b.im, re = shared + a.re (b.re - b.im) and im = shared + a.im (b.re + b.im). */
void fp2_mul(fp2 *r, const fp2 *a, const fp2 *b)
{
    column shared[COLUMNS];
    factors f;
    fp diff;
    fp sum;

    fp_sub_lazy(&diff, &a->re, &a->im, 8);
    set_factors(&f, &diff, &b->im);
    UNROLLED
    for (size_t k = 0; k < COLUMNS; k++) {
        shared[k] = (column){0, 0};
        add_products(&shared[k], &f, k);
    }
    fp_sub_lazy(&diff, &b->re, &b->im, 8);
    fp_add_lazy(&sum, &b->re, &b->im);
    mul_add_reduce(&r->re, &a->re, &diff, shared);
    mul_add_reduce(&r->im, &a->im, &sum, shared);
}
