/* Calls the functions of SQIsign's field layer as records say. sqisign.py writes the two headers, and the records. */
#include <tutil.h>

/* Some of SQIsign's files reach this header before the layer's. */
#include <fp_constants.h>

#include <fp2.h>

#include "sizes.h"

typedef struct {
    uint64_t word; /* the one argument that is no pointer */
    uint32_t function, result;
    uint32_t start[SLOTS]; /* of each other argument, in memory */
    uint64_t memory[SLOTS * SLOT_BYTES / 8];
} record;

#define AT(position) (void *)((uint8_t *)call->memory + call->start[position])

void run(record *call) __attribute__((used));

void run(record *call)
{
    switch (call->function) {
#include "cases.h"
    }
}

#ifndef DRIVER_WITHOUT_MAIN
int main(void)
{
    record call;

    while (fread(&call, sizeof call, 1, stdin) == 1) {
        run(&call);
        fwrite(&call, sizeof call, 1, stdout);
    }
    return 0;
}
#endif
