/* What lazy sums replace: every sum in GF(p^2) reduced. */
#include "fp2.h"

void fp2_add_lazy(fp2 *r, const fp2 *a, const fp2 *b)
{
    fp2_add(r, a, b);
}

void fp2_sub_lazy(fp2 *r, const fp2 *a, const fp2 *b, uint32_t k)
{
    (void)k;
    fp2_sub(r, a, b);
}
