#include "wipe.h"

#include <string.h>

void wipe(void *buffer, size_t size)
{
    memset(buffer, 0, size);
    __asm__ volatile("" : : "r"(buffer) : "memory");
}

SELDOM void wipe_if(ct_mask condition, uint8_t *buffer, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        buffer[i] &= (uint8_t)~condition;
    }
}
