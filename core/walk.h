/* A secret isogeny, as a walk in steps of degree 3 or 4. Every function is constant time.
 *
 * The walk keeps a pile of points. At the bottom lie the riders, which only pass through the steps. Above them lies
 * the generator of the kernel, and above that ever smaller multiples of it.
 *
 * A strategy is a public string of bytes. A byte n > 0 puts the top point, multiplied by the degree n times, on the
 * pile. A zero takes the top point off as the kernel of the next step. The points on the pile before the first zero
 * are the first column: they lie on the first curve, where there are cheaper ways to make them (column.h). */
#ifndef SIKE_WALK_H
#define SIKE_WALK_H

#include "curve.h"

/* Each takes a pile with `riders` riders and the strategy's first column, and maps the riders to the last curve.
 * It leaves the kernel of the last step above them. */
void walk3(point *pile, size_t riders, const uint8_t *strategy);
void walk4(point *pile, size_t riders, const uint8_t *strategy);

/* For an odd power of two: the step of degree 2 that comes before walk4, on the curve with coefficient a. */
void walk2(point *pile, size_t riders, const uint8_t *strategy, const fp2 *a);

/* Each sets (plus : minus) = (A + 2C : A - 2C) of the curve that a step with this kernel leads to. */
void walk3_last_curve(fp2 *plus, fp2 *minus, const point *kernel);
void walk4_last_curve(fp2 *plus, fp2 *minus, const point *kernel);

/* What the walks share. */

/* The (u, v) of a kernel point. */
typedef struct {
    fp2_factor u, v;
} step;

static inline void step_from_kernel(step *r, const point *kernel)
{
    fp2_sum_diff(&r->u.plain, &r->v.plain, &kernel->x, &kernel->z);
    fp2_prepare(&r->u, &r->u.plain);
    fp2_prepare(&r->v, &r->v.plain);
}

/* r = (s + t, s - t), each below 4p, with s = k.v p.u and t = k.u p.v: how a step of any degree begins. 2F. */
static inline void step_cross(point *r, const point *p, const step *k)
{
    fp2_sum_diff(&r->x, &r->z, &p->x, &p->z);
    fp2_mul_factor(&r->x, &r->x, &k->v);
    fp2_mul_factor(&r->z, &r->z, &k->u);
    fp2_sum_diff(&r->x, &r->z, &r->x, &r->z);
}

/* Returns the top of the first column, and moves the strategy past its zero. */
static inline point *first_kernel(point *generator, const uint8_t **strategy)
{
    while (*(*strategy)++ != 0) {
        generator++;
    }
    return generator;
}

#endif
