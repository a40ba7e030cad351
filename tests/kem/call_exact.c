/* Usage: call_exact <library> <function> <random> <argument>...   (all bytes in hexadecimal)
 *
 * Calls a function of up to three pointers and prints each argument afterwards. Every buffer is misaligned and ends
 * where its allocation does, so that the sanitizers see a word access or a single byte too many. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_ARGUMENT 4
#define MAX_ARGUMENTS  3

static uint8_t *from_hex(const char *text)
{
    const size_t size = strlen(text) / 2;
    uint8_t *allocation = malloc(1 + size);

    if (allocation == NULL) {
        abort();
    }
    for (size_t i = 0; i < size; i++) {
        const char digits[] = {text[2 * i], text[2 * i + 1], '\0'};

        allocation[1 + i] = (uint8_t)strtoul(digits, NULL, 16);
    }
    return allocation + 1;
}

int main(int argc, char **argv)
{
    static uint8_t *buffers[MAX_ARGUMENTS];
    const int count = argc - FIRST_ARGUMENT;
    void *library = count > 0 && count <= MAX_ARGUMENTS ? dlopen(argv[1], RTLD_NOW) : NULL;
    void (*function)(uint8_t *, uint8_t *, uint8_t *);

    if (library == NULL) {
        return 2;
    }
    *(void **)&function = dlsym(library, argv[2]);
    *(uint8_t **)dlsym(library, "randombytes_source") = from_hex(argv[3]);
    for (int i = 0; i < count; i++) {
        buffers[i] = from_hex(argv[FIRST_ARGUMENT + i]);
    }
    function(buffers[0], buffers[1], buffers[2]);
    for (int i = 0; i < count; i++) {
        for (size_t j = 0; j < strlen(argv[FIRST_ARGUMENT + i]) / 2; j++) {
            printf("%02x", buffers[i][j]);
        }
        putchar('\n');
    }
    return 0;
}
