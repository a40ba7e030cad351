/* What divsteps replace: a^(p - 2), four bits at a time. */
#include "fp_words.h"

void fp_inv(fp *r, const fp *a)
{
    fp power[16] = {fp_one};
    fp exponent = fp_modulus;

    exponent.word[0] -= 2;
    for (size_t i = 1; i < 16; i++) {
        fp_mul(&power[i], &power[i - 1], a);
    }
    *r = fp_one;
    for (size_t i = (FP_BITS + 3) / 4; i-- > 0;) {
        for (int bit = 0; bit < 4; bit++) {
            fp_sqr(r, r);
        }
        fp_mul(r, r, &power[(exponent.word[i / 8] >> (4 * (i % 8))) & 15]);
    }
}
