/* The functions of aes-publicinputs.h. */
#include "aes-publicinputs.h"
#include "aes/schedule.h"
#include "aes/table.h"

#define BATCH_BLOCKS 1
#define ENCRYPT      aes_table_encrypt
#define IS_SECRET    0
#include "aes/modes.h"

static inline uint32_t sub_word(uint32_t word)
{
    uint32_t a = word & 0xFF, b = word >> 8 & 0xFF, c = word >> 16 & 0xFF, d = word >> 24;

    /* Keeps the four loads together, where each but the first takes one cycle. */
    __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    a = aes_table_s_box(a);
    b = aes_table_s_box(b);
    c = aes_table_s_box(c);
    d = aes_table_s_box(d);
    __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
    return a | b << 8 | c << 16 | d << 24;
}

#define EXPAND(words, key, rounds) expand_key(words, key, rounds, sub_word)

AES(128, _publicinputs, EXPAND)
AES(192, _publicinputs, EXPAND)
AES(256, _publicinputs, EXPAND)
