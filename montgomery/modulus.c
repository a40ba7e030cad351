/* A modulus's constants, and the way into and out of Montgomery form. */
#include <string.h>

#include "modulus.h"
#include "wipe.h"

STACK_WIPER(wipe_after_products, PRODUCTS_DEPTH)
STACK_WIPER(wipe_after_scalar_product, sizeof(residue) + SPILL_DEPTH)

static product_function *product_of(enum sikem4_method method)
{
#ifdef HAS_SCALAR64
    if (method == SIKEM4_SCALAR64 || method == SIKEM4_DEFAULT) {
        return sikem4_product_scalar64;
    }
#endif
#ifdef HAS_LANES
    if (method == SIKEM4_LANES || method == SIKEM4_DEFAULT) {
        return sikem4_product_lanes;
    }
#endif
    return method == SIKEM4_SCALAR32 || method == SIKEM4_DEFAULT ? sikem4_product_scalar32 : NULL;
}

static void read_integer(residue *r, const uint8_t *bytes, size_t length)
{
    memset(r, 0, sizeof *r);
    for (size_t i = 0; i < length; i++) {
        r->as.word[i / 4] |= (uint32_t)bytes[length - 1 - i] << (8 * (i % 4));
    }
}

/* 1/odd mod 2^64. An odd number is its own inverse to 3 bits, and each of Newton's steps doubles them. */
static uint64_t invert(uint64_t odd)
{
    uint64_t inverse = odd;

    for (int bits = 3; bits < 64; bits *= 2) {
        inverse *= 2 - odd * inverse;
    }
    return inverse;
}

/* x = x + y mod m, for x < m and y < m. */
static void add(residue *x, const residue *y, const modulus *m)
{
    int64_t borrow = 0;

    for (size_t i = 0; i < m->words; i++) {
        borrow = (borrow >> 32) + (int64_t)x->as.word[i] + y->as.word[i] - m->value.as.word[i];
        x->as.word[i] = (uint32_t)borrow;
    }
    add_modulus_if_negative(x, borrow, m);
}

/* Doubling a power of two below m reaches 2^words in Montgomery form. Five squarings make that 2^(32 words) = R. */
static void find_radix_squared(modulus *m)
{
    const size_t start = 8 * ((size_t)m->bytes - 1); /* m is odd and not 1, so it exceeds 2^start */
    residue *x = &m->radix_squared;

    x->as.word[start / 32] = (uint32_t)1 << (start % 32);
    for (size_t power = start; power < 33 * (size_t)m->words; power++) {
        add(x, x, m);
    }
    for (int i = 0; i < 5; i++) {
        m->product(x, x, x, m);
    }
}

OWN_FRAME static enum sikem4_status prepare(modulus *m, const uint8_t *bytes, size_t length, enum sikem4_method method)
{
    memset(m, 0, sizeof *m);
    m->given_bytes = length;
    for (; length > 0 && bytes[0] == 0; length--) {
        bytes++;
    }
    if (length > sizeof m->value) {
        return SIKEM4_MODULUS_TOO_LARGE;
    }
    if (length == 0 || (length == 1 && bytes[0] == 1)) {
        return SIKEM4_MODULUS_TOO_SMALL;
    }
    if ((bytes[length - 1] & 1) == 0) {
        return SIKEM4_MODULUS_EVEN;
    }
    m->product = product_of(method);
    if (m->product == NULL) {
        return SIKEM4_METHOD_UNAVAILABLE;
    }
    m->bytes = (uint16_t)length;
    m->words = (uint16_t)((length + 4 * WORDS_A_STEP - 1) / (4 * WORDS_A_STEP) * WORDS_A_STEP);
    read_integer(&m->value, bytes, length);
    m->inverse = invert((uint64_t)m->value.as.word[1] << 32 | m->value.as.word[0]);
    find_radix_squared(m);
    return SIKEM4_OK;
}

/* The number may exceed R, so it goes in by Horner's rule, in digits of that base. */
OWN_FRAME void sikem4_decode(residue *r, const uint8_t *bytes, size_t length, const modulus *m)
{
    const size_t digit_bytes = 4 * (size_t)m->words;
    const size_t first = length ? (length - 1) % digit_bytes + 1 : 0;
    residue total, digit;

    read_integer(&total, bytes, first);
    m->product(&total, &total, &m->radix_squared, m);
    for (size_t done = first; done < length; done += digit_bytes) {
        read_integer(&digit, bytes + done, digit_bytes);
        m->product(&digit, &digit, &m->radix_squared, m);
        m->product(&total, &total, &m->radix_squared, m);
        add(&total, &digit, m);
    }
    *r = total;
}

OWN_FRAME void sikem4_encode(uint8_t *bytes, size_t length, const residue *a, const modulus *m)
{
    residue plain = {{{1}}};

    m->product(&plain, &plain, a, m);
    for (size_t i = 0; i < length; i++) {
        bytes[length - 1 - i] = i < m->bytes ? (uint8_t)(plain.as.word[i / 4] >> (8 * (i % 4))) : 0;
    }
}

enum sikem4_status sikem4_modulus_init(modulus *m, const uint8_t *bytes, size_t length, enum sikem4_method method)
{
    const enum sikem4_status status = prepare(m, bytes, length, method);

    wipe_after_products();
    return status;
}

enum sikem4_status sikem4_residue_from_bytes(residue *r, const uint8_t *bytes, size_t length, const modulus *m)
{
    const enum sikem4_status status = check_lengths(length, m->bytes, m);

    if (status == SIKEM4_OK) {
        sikem4_decode(r, bytes, length, m);
        wipe_after_products();
    }
    return status;
}

enum sikem4_status sikem4_residue_to_bytes(uint8_t *bytes, size_t length, const residue *a, const modulus *m)
{
    const enum sikem4_status status = check_lengths(0, length, m);

    if (status == SIKEM4_OK) {
        sikem4_encode(bytes, length, a, m);
        wipe_after_products();
    }
    return status;
}

enum sikem4_status sikem4_residue_mul(residue *r, const residue *a, const residue *b, const modulus *m)
{
    if (m->product == NULL) {
        return SIKEM4_NO_MODULUS;
    }
    m->product(r, a, b, m);
    if (m->product == product_of(SIKEM4_LANES)) {
        wipe_after_products();
    } else {
        wipe_after_scalar_product();
    }
    return SIKEM4_OK;
}
