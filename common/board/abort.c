/* A KEM that gives up says so, where newlib's stubs would spin in silence. */
#include <assert.h>
#include <stdlib.h>

#include "serial.h"

__attribute__((used)) void abort(void)
{
    hal_send_str("ERROR fault: abort");
    frame_end(1);
}

__attribute__((used)) void exit(int status)
{
    (void)status;
    abort();
}

__attribute__((used)) void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    (void)file;
    (void)line;
    (void)function;
    (void)condition;
    abort();
}
