/* Zero padding may go unchecked. A clear bit that can be set unnoticed is no padding, though, if the scheme itself
 * sets it in another ciphertext or signature, and ignores it there too. */
#ifndef PADDING_H
#define PADDING_H

#include "programs/trials.h"

#define FURTHER_SAMPLES 32 /* in which a bit that is no padding is all but sure to be set once */

/* Bits that were clear, and could be set unnoticed. Those of one byte share an entry. */
static struct bit unchecked[32];
static size_t unchecked_count;

static void note_unchecked(struct bit bit)
{
    size_t i = 0;

    while (i < unchecked_count && unchecked[i].byte != bit.byte) {
        i++;
    }
    if (i < COUNT(unchecked)) {
        unchecked_count += i == unchecked_count;
        unchecked[i] = (struct bit){bit.byte, unchecked[i].mask | bit.mask};
    }
}

/* One of the bits that is set by now, or none. */
static struct bit now_set(struct bit bits)
{
    const unsigned set = bits.mask & *bits.byte;

    return (struct bit){bits.byte, (uint8_t)(set & -set)};
}

#endif
