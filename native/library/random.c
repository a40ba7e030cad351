/* The operating system's generator. */
#include <sys/random.h>

#include "library.h"

#define MOST_AT_ONCE 256 /* from getentropy */

_Thread_local sikem4_generator *sikem4_running_generator;

int sikem4_system_random(uint8_t *output, size_t n)
{
    for (size_t done = 0; done < n; done += MOST_AT_ONCE) {
        if (getentropy(output + done, n - done < MOST_AT_ONCE ? n - done : MOST_AT_ONCE) != 0) {
            return -1;
        }
    }
    return 0;
}
