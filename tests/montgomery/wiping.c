/* Names each function that leaves something of its secrets behind, with any method that this build has. */
#include "../native/leftovers.h"
#include "sikem4_montgomery.h"

static uint8_t modulus[SIKEM4_MODULUS_MAX_BITS / 8], base[sizeof modulus], exponent[2], result[sizeof modulus];
static struct sikem4_modulus m;
static struct sikem4_residue x, y;
static enum sikem4_method method;
static size_t padding;

static void init(void)
{
    sikem4_modulus_init(&m, modulus, sizeof modulus, method);
}

static void from_bytes(void)
{
    sikem4_residue_from_bytes(&x, base, sizeof base, &m);
}

static void multiply(void)
{
    sikem4_residue_mul(&y, &x, &x, &m);
}

static void to_bytes(void)
{
    sikem4_residue_to_bytes(result, sizeof result, &x, &m);
}

static void power(void)
{
    sikem4_mod_pow(result, sizeof result, base, sizeof base, exponent, sizeof exponent, &m);
}

static void choose(unsigned seed)
{
    fill(modulus, sizeof modulus, seed);
    fill(base, sizeof base, seed + 2);
    fill(exponent, sizeof exponent, seed + 4);
    memset(modulus, 0, padding);
    modulus[padding] |= 0x80;
    modulus[sizeof modulus - 1] |= 1;
    init();
    from_bytes();
}

int main(void)
{
    for (method = SIKEM4_SCALAR64; method <= SIKEM4_SCALAR32; method++) {
        for (padding = 0; padding <= 192; padding += 192) {
            REPORT(init, choose);
            REPORT(from_bytes, choose);
            REPORT(multiply, choose);
            REPORT(to_bytes, choose);
            REPORT(power, choose);
        }
    }
    return 0;
}
