/* Not random: a randombytes that hands out the caller's bytes, for known-answer tests. */
#ifndef REPLAY_H
#define REPLAY_H

#include <stdint.h>

#define RANDOMBYTES_LOGGED 64

/* The next byte to hand out. While it is null, randombytes gives zeros. */
extern const uint8_t *randombytes_source;

/* The number of calls, and the sizes of the first ones: NIST's generator depends on them. */
extern uint32_t randombytes_calls;
extern uint32_t randombytes_sizes[RANDOMBYTES_LOGGED];

#endif
