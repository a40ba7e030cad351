/* The inner loop of `sikem4 primes`: visit smooth numbers, and report those with a zero 32-bit word or list them all.
 *
 * Every smooth number is, in just one way, a product of generators times an entry of a table of one-limb numbers
 * (see space.py). Nearly all the time goes into multiplying one such product by a run of the table. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "walk.h"

__extension__ typedef unsigned __int128 wide;

/* Slices the range from 1 to 2^64 by a double's exponent and its first six bits of mantissa. */
static size_t bucket(double size)
{
    uint64_t bits = 0;

    memcpy(&bits, &size, sizeof bits);
    return (size_t)(bits >> 46U) - (1023U << 6U);
}

void index_table(search *s)
{
    size_t entry = 0;

    for (size_t i = 0; i < BUCKETS; i++) {
        while (entry < s->table_count && bucket(s->table_sizes[entry]) < i) {
            entry++;
        }
        s->bucket_starts[i] = entry;
    }
}

/* How many entries of the table are below `bound`. A binary search would cost more than a small leaf's tests. */
static size_t entries_below(const search *s, double bound)
{
    if (bound <= 1 || bound >= 0x1p64) {
        return bound <= 1 ? 0 : s->table_count;
    }
    size_t count = s->bucket_starts[bucket(bound)];

    while (count < s->table_count && s->table_sizes[count] < bound) {
        count++;
    }
    return count;
}

/* Whether the low `limbs` limbs of value * factor hold a zero word. */
static int has_zero_word(const uint64_t *value, uint64_t factor, size_t limbs)
{
    uint64_t carry = 0;
    uint64_t borrows = 0;

    for (size_t i = 0; i < limbs; i++) {
        const wide product = (wide)value[i] * factor + carry;
        const uint64_t limb = (uint64_t)product;

        carry = (uint64_t)(product >> 64U);
        borrows |= (limb - 0x0000000100000001U) & ~limb; /* only a zero word gains its top bit from the decrement */
    }
    return (borrows & 0x8000000080000000U) != 0;
}

/* Test the multiples of a leaf that are in range, and return their number. */
static size_t scan(const search *s, const node *leaf)
{
    const size_t first = entries_below(s, s->low / leaf->size);
    const size_t end = entries_below(s, s->high / leaf->size);
    const size_t limbs = s->tested_limbs;

    if (s->list != NULL) {
        for (size_t i = first; i < end; i++) {
            s->list[s->candidates + i - first] = leaf->value[0] * s->table[i];
        }
        return end - first;
    }
    for (size_t i = first; i < end; i++) {
        if (has_zero_word(leaf->value, s->table[i], limbs)) {
            s->report(leaf->value, s->table[i]);
        }
    }
    return end - first;
}

/* Divide a node into the products that use its next generator again, in `child`, and the rest. */
static void split(node *parent, node *child, uint64_t generator, size_t limbs)
{
    uint64_t carry = 0;

    for (size_t i = 0; i < limbs; i++) {
        const wide product = (wide)parent->value[i] * generator + carry;

        child->value[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64U);
    }
    child->size = parent->size * (double)generator;
    child->next = parent->next++;
}

size_t walk(search *s, node *stack, uint64_t budget)
{
    size_t depth = 1;

    for (uint64_t steps = 0; depth > 0 && steps < budget; steps++) {
        node *top = &stack[depth - 1];

        if (top->next < s->generator_count && top->size * (double)s->generators[top->next] < s->high) {
            split(top, &stack[depth++], s->generators[top->next], s->limbs);
        } else {
            const size_t tested = scan(s, top);

            s->candidates += tested;
            steps += tested;
            depth--;
        }
    }
    return depth;
}
