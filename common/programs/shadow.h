/* Has the emulator check one call of a scheme. It knows these two functions by name, and follows every byte from the
 * first to the second. Anywhere else they do nothing. */
#ifndef SHADOW_H
#define SHADOW_H

#include <stddef.h>
#include <stdint.h>

/* Where buffers overlap, the later use in this list wins, but an input's bytes still count as written. */
enum shadow_use {
    SHADOW_FORBIDDEN,
    SHADOW_INPUT,
    SHADOW_OUTPUT, /* all of it must be written, unless the call fails */
    SHADOW_KEY,    /* an output whose unwritten bytes matter only once a later call uses them */
};

struct shadow_buffer {
    const char *name;
    const void *bytes;
    size_t size;
    uint32_t use;
    const void *length; /* where the call says how much of an output it wrote, or null */
};

#if defined(__arm__) && !defined(__clang__)
#define SHADOW_REQUEST __attribute__((noipa, unused)) static
#else
#define SHADOW_REQUEST __attribute__((unused)) static inline
#endif

/* `call` names it in reports. Calls of one name share a limit on how many instructions are followed. */
SHADOW_REQUEST void shadow_begin(const char *call, const struct shadow_buffer *buffers, size_t count)
{
    (void)call, (void)buffers, (void)count;
}

SHADOW_REQUEST int shadow_end(int status)
{
    return status;
}

#endif
