/* Steps of degree 3. Tripling is the last step's dual and then that step again, so no curve is ever computed. */
#include "walk.h"

/* (x (s + t)^2 : z (s - t)^2). 2M + 2F + 2S. */
OWN_FRAME static void map(point *r, const point *p, const step *k)
{
    point scale;

    step_cross(&scale, p, k);
    fp2_sqr(&scale.x, &scale.x);
    fp2_sqr(&scale.z, &scale.z);
    fp2_mul(&r->x, &p->x, &scale.x);
    fp2_mul(&r->z, &p->z, &scale.z);
}

/* The dual's kernel has (u, v) = (z - 3x, z + 3x). */
static void dual_from_kernel(step *r, const point *kernel)
{
    fp2 *const thrice = &r->v.plain;

    fp2_add_lazy(thrice, &kernel->x, &kernel->x);
    fp2_add_lazy(thrice, thrice, &kernel->x);         /* < 6p */
    fp2_sub_lazy(&r->u.plain, &kernel->z, thrice, 6); /* < 8p */
    fp2_add_lazy(&r->v.plain, &kernel->z, thrice);    /* < 8p */
    fp2_prepare(&r->u, &r->u.plain);
    fp2_prepare(&r->v, &r->v.plain);
}

void walk3(point *pile, size_t riders, const uint8_t *strategy)
{
    point *top = first_kernel(pile + riders, &strategy);
    step last;
    step dual;

    for (;; strategy++) {
        step_from_kernel(&last, top);
        for (point *p = pile; p < top; p++) {
            map(p, p, &last);
        }
        if (top == pile + riders) {
            return;
        }
        if (*strategy != 0) {
            dual_from_kernel(&dual, top);
        }
        for (top--; *strategy != 0; strategy++, top++) {
            for (size_t i = 0; i < *strategy; i++) {
                map(top + 1, i == 0 ? top : top + 1, &dual);
                map(top + 1, top + 1, &last);
            }
        }
    }
}

/* r = a (a + 2b)^3 */
static void curve_coefficient(fp2 *r, const fp2 *a, const fp2 *b)
{
    fp2 sum;

    fp2_add(&sum, a, b);
    fp2_add(&sum, &sum, b);
    fp2_sqr(r, &sum);
    fp2_mul(r, r, &sum);
    fp2_mul(r, r, a);
}

void walk3_last_curve(fp2 *plus, fp2 *minus, const point *kernel)
{
    fp2 u;
    fp2 v;

    fp2_add(&u, &kernel->x, &kernel->z);
    fp2_sub(&v, &kernel->x, &kernel->z);
    curve_coefficient(plus, &v, &u);
    curve_coefficient(minus, &u, &v);
}
