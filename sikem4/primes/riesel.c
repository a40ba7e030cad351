/* The inner loop of `sikem4 primes --one-word`: decide whether N = 2^x*m - 1 is prime.
 *
 * Trial division removes most candidates. The rest get the Lucas-Lehmer-Riesel test, which for odd m < 2^x is a proof:
 * if (P - 2 | N) = 1 and (P + 2 | N) = -1, then N is prime exactly if it divides the Lucas number V_((N+1)/4)(P). */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { LIMBS = 18 };

__extension__ typedef unsigned __int128 wide;

/* An odd prime q divides N if (m + offset) * inverse <= limit, modulo 2^64. */
typedef struct {
    uint64_t offset;  /* -2^-x mod q */
    uint64_t inverse; /* 1/q mod 2^64 */
    uint64_t limit;   /* 2^64 div q */
} divisor;

typedef struct {
    uint64_t limb[LIMBS];
} number;

typedef struct {
    number value;
    size_t limbs;  /* enough for 2N */
    size_t zeros;  /* the zero limbs at the low end of N + 1 */
    uint64_t m[2]; /* the two limbs above those */
} modulus;

/* r = a + b, or a - b for a flip of all ones, over the modulus's limbs. Returns the carry: for a - b, whether a >= b. */
static bool sum(number *r, const number *a, const number *b, uint64_t flip, size_t limbs)
{
    wide carry = flip & 1U;

    for (size_t i = 0; i < limbs; i++) {
        carry += (wide)a->limb[i] + (b->limb[i] ^ flip);
        r->limb[i] = (uint64_t)carry;
        carry >>= 64U;
    }
    return carry != 0;
}

/* r = a - b, plus N if that is negative. */
static void subtract(number *r, const number *a, const number *b, const modulus *n)
{
    if (!sum(r, a, b, UINT64_MAX, n->limbs)) {
        sum(r, r, &n->value, 0, n->limbs);
    }
}

static void add(number *r, const number *a, const number *b, const modulus *n)
{
    sum(r, a, b, 0, n->limbs);
    subtract(r, r, &n->value, n);
}

/* row += a * factor, for a of `limbs` limbs. Returns the carry. */
static uint64_t add_product(uint64_t *row, const uint64_t *a, uint64_t factor, size_t limbs)
{
    uint64_t carry = 0;

    for (size_t i = 0; i < limbs; i++) {
        const wide product = (wide)a[i] * factor + row[i] + carry;

        row[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64U);
    }
    return carry;
}

/* r = ab - c, in Montgomery form. As N = -1 modulo 2^64, each low limb is its own quotient. */
static void multiply_less(number *r, const number *a, const number *b, const number *c, const modulus *n)
{
    const size_t limbs = n->limbs;
    uint64_t t[2 * LIMBS + 1] = {0};

    for (size_t i = 0; i < limbs; i++) {
        t[i + limbs] = add_product(&t[i], a->limb, b->limb[i], limbs);
    }
    for (size_t i = 0; i < limbs; i++) {
        uint64_t *row = &t[i + n->zeros];
        uint64_t carry = add_product(row, n->m, t[i], 2);

        for (row += 2; carry != 0; row++) {
            *row += carry;
            carry = *row < carry;
        }
    }
    memcpy(r->limb, &t[limbs], limbs * sizeof *t);
    subtract(r, r, &n->value, n);
    subtract(r, r, c, n);
}

/* The Jacobi symbol (N | a), for odd a. */
static int jacobi(const modulus *n, uint64_t a)
{
    uint64_t top = 0;
    int sign = 1;

    for (size_t i = n->limbs; i-- > 0;) {
        top = (uint64_t)(((wide)top << 64U | n->value.limb[i]) % a);
    }
    while (top != 0) {
        for (; top % 2 == 0; top /= 2) {
            sign = a % 8 == 3 || a % 8 == 5 ? -sign : sign;
        }
        const uint64_t rest = a % top;

        sign = top % 4 == 3 && a % 4 == 3 ? -sign : sign;
        a = top;
        top = rest;
    }
    return a == 1 ? sign : 0;
}

static bool is_prime(uint64_t m, unsigned x)
{
    const unsigned m_bits = 64U - (unsigned)__builtin_clzll(m);
    const wide shifted = (wide)m << x % 64;
    const number zero = {{0}};
    modulus n = {.limbs = (x + m_bits) / 64 + 1, .zeros = x / 64, .m = {(uint64_t)shifted, (uint64_t)(shifted >> 64U)}};

    memcpy(&n.value.limb[n.zeros], n.m, sizeof n.m);
    sum(&n.value, &n.value, &(number){{1}}, UINT64_MAX, n.limbs);

    /* Montgomery's 1, by doubling a power of two that is below N. */
    const size_t start = x + m_bits - 2;
    number one = zero;

    one.limb[start / 64] = UINT64_C(1) << start % 64;
    for (size_t bit = start; bit < 64 * n.limbs; bit++) {
        add(&one, &one, &one, &n);
    }

    /* P + 2 is the first of 5, 9, 13, ... whose symbol is not 1. For these, (a | N) = (N | a). */
    number two = zero;
    number p = zero;

    add(&two, &one, &one, &n);
    add(&p, &two, &one, &n);
    for (uint64_t a = 5; jacobi(&n, a) == 1; a += 4) {
        add(&p, &p, &two, &n);
        add(&p, &p, &two, &n);
    }

    /* A ladder over V_k and V_(k+1) up to k = m, and then doublings of k. */
    number v[2] = {two, p};

    for (unsigned i = m_bits; i-- > 0;) {
        const size_t bit = m >> i & 1U;

        multiply_less(&v[1 - bit], &v[0], &v[1], &p, &n);
        multiply_less(&v[bit], &v[bit], &v[bit], &two, &n);
    }
    for (unsigned i = 2; i < x; i++) {
        multiply_less(v, v, v, &two, &n);
    }
    return memcmp(v, &zero, sizeof zero) == 0;
}

/* Move each m that gives a prime to the front, and return how many do. Needs x >= 64, odd m < 2^63 and N < 2^1088. */
size_t keep_primes(uint64_t *m, size_t count, unsigned x, const divisor *divisors, size_t divisor_count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        size_t k = 0;

        while (k < divisor_count && (m[i] + divisors[k].offset) * divisors[k].inverse > divisors[k].limit) {
            k++;
        }
        if (k == divisor_count && is_prime(m[i], x)) {
            m[kept++] = m[i];
        }
    }
    return kept;
}
