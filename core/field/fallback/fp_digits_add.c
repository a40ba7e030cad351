/* Modular sums in C, where an element is two digits: a lazy sum, which the layout's own C then settles. */
#include "fp.h"

void fp_add(fp *r, const fp *a, const fp *b)
{
    FP_NEEDS(fp_add);
    fp_add_lazy(r, a, b);
    fp_settle(r);
    FP_KEEPS(fp_add);
}

void fp_sub(fp *r, const fp *a, const fp *b)
{
    FP_NEEDS(fp_sub);
    fp_sub_lazy(r, a, b, 2);
    fp_settle(r);
    FP_KEEPS(fp_sub);
}
