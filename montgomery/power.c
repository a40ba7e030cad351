/* Exponentiation by fixed windows. Every window costs a product, and reads the whole table. */
#include <string.h>

#include "modulus.h"
#include "wipe.h"

#define WIDEST_WINDOW 5

STACK_WIPER(wipe_after_power, ((1 << WIDEST_WINDOW) + 2) * sizeof(residue) + PRODUCTS_DEPTH + 512)

/* A bit more doubles the table, and saves 1/(width + 1) of the windows. */
static unsigned window_width(size_t exponent_length)
{
    if (exponent_length <= 4) {
        return 2;
    }
    return exponent_length <= 64 ? 4 : WIDEST_WINDOW;
}

/* `width` bits of a big-endian number, from bit `low` up. */
static uint32_t window_at(const uint8_t *number, size_t length, size_t low, unsigned width)
{
    uint32_t window = 0;

    for (size_t bit = low; bit < low + width && bit / 8 < length; bit++) {
        window |= ((uint32_t)number[length - 1 - bit / 8] >> (bit % 8) & 1) << (bit - low);
    }
    return window;
}

static void look_up(residue *restrict r, const residue *table, uint32_t entries, uint32_t index, size_t words)
{
    memset(r, 0, sizeof *r);
    for (uint32_t entry = 0; entry < entries; entry++) {
        const ct_mask is_wanted = ct_is_zero(entry ^ index);

        for (size_t i = 0; i < words; i++) {
            r->as.word[i] |= table[entry].as.word[i] & is_wanted;
        }
    }
}

OWN_FRAME static void power(uint8_t *result, size_t result_length, const uint8_t *base, size_t base_length,
                            const uint8_t *exponent, size_t exponent_length, const modulus *m)
{
    static const uint8_t one = 1;
    const unsigned width = window_width(exponent_length);
    const uint32_t entries = 1U << width;
    residue powers[1 << WIDEST_WINDOW], chosen, total;

    sikem4_decode(&powers[0], &one, 1, m);
    sikem4_decode(&powers[1], base, base_length, m);
    for (uint32_t i = 2; i < entries; i++) {
        m->product(&powers[i], &powers[i - 1], &powers[1], m);
    }

    size_t low = exponent_length ? (8 * exponent_length - 1) / width * width : 0;

    look_up(&total, powers, entries, window_at(exponent, exponent_length, low, width), m->words);
    while (low > 0) {
        low -= width;
        for (unsigned i = 0; i < width; i++) {
            m->product(&total, &total, &total, m);
        }
        look_up(&chosen, powers, entries, window_at(exponent, exponent_length, low, width), m->words);
        m->product(&total, &total, &chosen, m);
    }
    sikem4_encode(result, result_length, &total, m);
}

enum sikem4_status sikem4_mod_pow(uint8_t *result, size_t result_length, const uint8_t *base, size_t base_length,
                                  const uint8_t *exponent, size_t exponent_length, const modulus *m)
{
    const enum sikem4_status status = check_lengths(base_length, result_length, m);

    if (status == SIKEM4_OK) {
        power(result, result_length, base, base_length, exponent, exponent_length, m);
        wipe_after_power();
    }
    return status;
}
