/* Algorithm 1 of Bos, Montgomery, Shumow and Zaverucha: the usual interleaved product, with both of a row's
 * multiplications in one loop. The file that includes this defines limb, LIMBS and PRODUCT, and
 * multiply_add(carry, x, y, z), which returns the low limb of xy + z + *carry and leaves the high one in *carry. */

void PRODUCT(residue *r, const residue *a, const residue *b, const modulus *m)
{
    const size_t n = m->words * sizeof(uint32_t) / sizeof(limb);
    const limb *const bs = LIMBS(b), *const ms = LIMBS(&m->value);
    const limb minus_inverse = (limb)(0 - m->inverse);
    limb c[sizeof(residue) / sizeof(limb)];
    limb top = 0, no_borrow = 1;

    for (size_t i = 0; i < n; i++) {
        c[i] = 0;
    }
    for (size_t j = 0; j < n; j++) { /* c = (c + a[j] b + qm) shifted down by a limb, and below 2m */
        const limb a_j = LIMBS(a)[j];
        limb product_carry = 0, reduction_carry = 0;
        const limb lowest = multiply_add(&product_carry, a_j, bs[0], c[0]);
        const limb q = lowest * minus_inverse;

        multiply_add(&reduction_carry, q, ms[0], lowest);
#pragma GCC unroll 4
        for (size_t i = 1; i < n; i++) {
            c[i - 1] = multiply_add(&reduction_carry, q, ms[i], multiply_add(&product_carry, a_j, bs[i], c[i]));
        }
        c[n - 1] = multiply_add(&top, 1, product_carry, reduction_carry);
    }

    for (size_t i = 0; i < n; i++) { /* r = c - m */
        LIMBS(r)[i] = multiply_add(&no_borrow, 1, c[i], ~ms[i]);
    }
    const limb was_below_m = (limb)(int32_t)ct_from_bit((uint32_t) ~(no_borrow | top));

    for (size_t i = 0; i < n; i++) {
        LIMBS(r)[i] ^= was_below_m & (LIMBS(r)[i] ^ c[i]);
    }
}
