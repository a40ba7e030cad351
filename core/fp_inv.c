/* Inversion by divsteps: Bernstein and Yang, "Fast constant-time gcd computation and modular inversion", 2019.
 *
 * From (f, g) = (p, a), a fixed number of divsteps ends at (+-1, 0). The same steps on (d, e) = (0, R^2), modulo p,
 * keep d a = f R^2. So +-d = R^2/a, which is the inverse in Montgomery form. */
#include "fp_words.h"

#define BATCH 30 /* divsteps at a time, and bits a limb */
#define LIMB_MASK ((1U << BATCH) - 1U)
#define LIMBS ((FP_BITS + 2 + BATCH - 1) / BATCH)

/* Pieter Wuille's bound ("safegcd-bounds") for the variant whose delta starts at 1/2. */
#define DIVSTEPS ((45907L * FP_BITS + 26313) / 19929)

/* Only the top limb is signed. */
typedef struct {
    int32_t limb[LIMBS];
} integer;

/* A batch maps (f, g) to (uf + vg, qf + rg) / 2^BATCH. */
typedef struct {
    int32_t u, v, q, r;
} matrix;

OWN_FRAME static void to_limbs(integer *r, const fp *a)
{
    uint64_t bits = 0;
    size_t have = 0;
    size_t next = 0;

    for (size_t i = 0; i < LIMBS; i++, have -= BATCH, bits >>= BATCH) {
        if (have < BATCH) {
            bits |= (uint64_t)(next < FP_WORDS ? a->word[next++] : 0) << have;
            have += 32;
        }
        r->limb[i] = (int32_t)(bits & LIMB_MASK);
    }
}

static void from_limbs(fp *r, const integer *a)
{
    uint64_t bits = 0;
    size_t have = 0;
    size_t next = 0;

    for (size_t i = 0; i < FP_WORDS; i++, have -= 32, bits >>= 32) {
        for (; have < 32; have += BATCH) {
            bits |= (uint64_t)(next < LIMBS ? a->limb[next++] : 0) << have;
        }
        r->word[i] = (uint32_t)bits;
    }
}

static uint32_t negate_if(ct_mask mask, uint32_t x)
{
    return (x ^ mask) - mask;
}

/* One batch, which only the low limbs decide. `delta` is the paper's, less 1/2. Returns the new one. */
static uint32_t divsteps(matrix *t, uint32_t delta, uint32_t f, uint32_t g)
{
    uint32_t u = 1;
    uint32_t v = 0;
    uint32_t q = 0;
    uint32_t r = 1;

    for (int i = 0; i < BATCH; i++) {
        const ct_mask subtract = ~ct_is_negative((int32_t)delta);
        const ct_mask odd = ct_from_bit(g);
        const ct_mask swap = subtract & odd;

        g += negate_if(subtract, f) & odd;
        q += negate_if(subtract, u) & odd;
        r += negate_if(subtract, v) & odd;
        f += g & swap; /* (g - f) + f is the old g */
        u = (u + (q & swap)) << 1;
        v = (v + (r & swap)) << 1;
        g >>= 1;
        delta = (delta ^ swap) + 1;
    }
    *t = (matrix){(int32_t)u, (int32_t)v, (int32_t)q, (int32_t)r};
    return delta;
}

/* (x, y) = (t (x, y) + (x_multiple, y_multiple) p) / 2^BATCH, which must be exact. */
OWN_FRAME static void transform(integer pair[2], const matrix *t, const int32_t multiple[2], const integer *p)
{
    int64_t next_x = 0;
    int64_t next_y = 0;

    for (size_t i = 0; i < LIMBS; i++, next_x >>= BATCH, next_y >>= BATCH) {
        const int32_t x = pair[0].limb[i];
        const int32_t y = pair[1].limb[i];

        next_x += (int64_t)t->u * x + (int64_t)t->v * y + (int64_t)multiple[0] * p->limb[i];
        next_y += (int64_t)t->q * x + (int64_t)t->r * y + (int64_t)multiple[1] * p->limb[i];
        if (i > 0) {
            pair[0].limb[i - 1] = (int32_t)(next_x & LIMB_MASK);
            pair[1].limb[i - 1] = (int32_t)(next_y & LIMB_MASK);
        }
    }
    pair[0].limb[LIMBS - 1] = (int32_t)next_x;
    pair[1].limb[LIMBS - 1] = (int32_t)next_y;
}

static ct_mask is_negative(const integer *a)
{
    return ct_is_negative(a->limb[LIMBS - 1]);
}

/* The multiple of p that makes ud + ve divisible by 2^BATCH, given that p = -1 modulo 2^BATCH.
 * It also adds p to a negative d or e, which keeps both above -2p and below p. */
static int32_t multiple_of_p(const integer de[2], int32_t u, int32_t v)
{
    const uint32_t lift = ((uint32_t)u & is_negative(&de[0])) + ((uint32_t)v & is_negative(&de[1]));
    const uint32_t low = (uint32_t)u * (uint32_t)de[0].limb[0] + (uint32_t)v * (uint32_t)de[1].limb[0];

    return (int32_t)(lift - ((lift - low) & LIMB_MASK));
}

/* Adds p to a negative a, and then negates it where the mask is set. */
OWN_FRAME static void lift_and_negate(integer *a, const integer *p, ct_mask negate)
{
    const ct_mask lift = is_negative(a);
    int32_t sum = 0;

    for (size_t i = 0; i < LIMBS; i++, sum >>= BATCH) {
        sum += (int32_t)negate_if(negate, (uint32_t)a->limb[i] + ((uint32_t)p->limb[i] & lift));
        a->limb[i] = i + 1 < LIMBS ? (int32_t)((uint32_t)sum & LIMB_MASK) : sum;
    }
}

void fp_inv(fp *r, const fp *a)
{
    static const int32_t none[2] = {0, 0};
    integer p;
    integer fg[2];
    integer de[2] = {0};
    uint32_t delta = 0;

    FP_NEEDS(a->bound <= 2);
    words_reduce_once(r, a, 0, &fp_modulus);
    to_limbs(&p, &fp_modulus);
    fg[0] = p;
    to_limbs(&fg[1], r);
    to_limbs(&de[1], &fp_radix_squared);

    for (long done = 0; done < DIVSTEPS; done += BATCH) {
        matrix t;

        delta = divsteps(&t, delta, (uint32_t)fg[0].limb[0], (uint32_t)fg[1].limb[0]);
        const int32_t multiple[2] = {multiple_of_p(de, t.u, t.v), multiple_of_p(de, t.q, t.r)};

        transform(fg, &t, none, &p);
        transform(de, &t, multiple, &p);
    }
    lift_and_negate(&de[0], &p, is_negative(&fg[0]));
    lift_and_negate(&de[0], &p, 0);
    from_limbs(r, &de[0]);
    FP_GIVES(r, 1);
}
