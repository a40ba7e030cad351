/* What the cheaper triplings replace: 5M + 2F + 5S on the curve (A + 2C : A - 2C) = (plus : minus). */
#include "walk.h"

static void textbook_triple(point *r, const point *p, const fp2_factor curve[2])
{
    point twice;
    point square;
    point scaled;
    fp2 cross;

    fp2_sum_diff(&square.x, &square.z, &p->x, &p->z);
    fp2_add_lazy(&twice.x, &p->x, &p->x);
    fp2_add_lazy(&twice.z, &p->z, &p->z);
    fp2_sqr(&square.x, &square.x);
    fp2_sqr(&square.z, &square.z);
    fp2_sqr(&cross, &twice.x);
    fp2_sub_lazy(&cross, &cross, &square.x, 2);
    fp2_sub_lazy(&cross, &cross, &square.z, 2);
    fp2_mul_factor(&scaled.x, &square.x, &curve[0]);
    fp2_mul_factor(&scaled.z, &square.z, &curve[1]);
    fp2_mul(&square.x, &square.x, &scaled.x);
    fp2_mul(&square.z, &square.z, &scaled.z);
    fp2_sub_lazy(&square.x, &square.x, &square.z, 2);
    fp2_sub_lazy(&scaled.x, &scaled.x, &scaled.z, 2);
    fp2_mul(&cross, &cross, &scaled.x);
    fp2_sum_diff(&r->z, &r->x, &square.x, &cross);
    fp2_sqr(&r->x, &r->x);
    fp2_sqr(&r->z, &r->z);
    fp2_mul(&r->x, &r->x, &twice.x);
    fp2_mul(&r->z, &r->z, &twice.z);
}

/* As walk3.c's `descend`, on the curve with coefficient a, or for NULL on the one that the last step led to. */
point *textbook_descend(point *top, const uint8_t *strategy, const fp2 *a)
{
    fp2_factor curve[2];

    if (a != NULL) {
        fp2_add(&curve[1].plain, &fp2_one, &fp2_one);
        fp2_sum_diff(&curve[0].plain, &curve[1].plain, a, &curve[1].plain);
    } else {
        walk3_last_curve(&curve[0].plain, &curve[1].plain, top + 1);
    }
    fp2_prepare(&curve[0], &curve[0].plain);
    fp2_prepare(&curve[1], &curve[1].plain);
    for (; *strategy != 0; strategy++, top++) {
        for (size_t i = 0; i < *strategy; i++) {
            textbook_triple(top + 1, i == 0 ? top : top + 1, curve);
        }
    }
    return top;
}
