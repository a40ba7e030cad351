/* The chain of calls, and both sides of the calling convention. */
#ifndef CALLS_H
#define CALLS_H

#include "memory.h"

/* C breaks the convention only through its inline assembly, so a few of its calls from each place are enough. */
enum { CHECKED_CALLS_OF_C = 16 };

/* Function 0 starts at 0, and stands for code without a name. */
static uint32_t function_at(const struct shadow *s, uint32_t address)
{
    uint32_t low = 0, high = s->function_count;

    while (high - low > 1) {
        const uint32_t middle = (low + high) / 2;

        *(s->functions[middle].start <= address ? &low : &high) = middle;
    }
    return low;
}

static uint32_t preserved_register(uint32_t index)
{
    return index < 8 ? 4 + index : S0 + 8 + index;
}

static void read_preserved(const struct shadow *s, uint32_t values[PRESERVED])
{
    uint64_t pairs[8];
    void *places[2][8];

    for (size_t i = 0; i < 8; i++) {
        places[0][i] = &values[i];
        places[1][i] = &pairs[i];
    }
    s->read_registers(s->cpu, &s->ids[4], places[0], 8);
    s->read_registers(s->cpu, s->double_ids, places[1], 8);
    memcpy(&values[8], pairs, sizeof pairs);
}

static struct frame *push_frame(struct shadow *s, uint32_t site, uint32_t target, uint32_t return_address)
{
    s->depth -= s->depth == FRAMES; /* deep recursion loses its innermost calls */
    struct frame *frame = &s->frames[s->depth++];

    s->place = frame->place = place_at(s, site, CALL, target);
    frame->return_address = return_address;
    frame->size = 0;
    frame->is_checked = frame->clobbers = false;
    return frame;
}

static void enter(struct shadow *s, const struct op *branch, const struct op *first)
{
    const struct function *caller = &s->functions[branch->function], *callee = &s->functions[first->function];
    const uint32_t site = branch->tag & -2U;
    struct frame *frame = push_frame(s, site, first->tag, branch->traits & CALLS ? site + branch->size : 0);
    uint32_t *count = &s->places[frame->place].count;

    if (!s->checks_memory) {
        return;
    }
    frame->size = callee->role == ALLOCATES ? value_of(s, 0) : 0;
    frame->clobbers = !caller->is_c && callee->acts_as_c;
    frame->is_checked = caller->is_c && (!callee->acts_as_c || *count < CHECKED_CALLS_OF_C);
    if (frame->is_checked) {
        ++*count;
        read_preserved(s, frame->preserved);
        frame->sp = s->sp;
        frame->was_tainted = 0;
        for (uint32_t i = 0; i < PRESERVED; i++) {
            frame->was_tainted |= (uint32_t)(s->registers[preserved_register(i)].bits != 0) << i;
        }
    }
}

static void check_preserved(struct shadow *s, const struct frame *frame)
{
    uint32_t values[PRESERVED];

    read_preserved(s, values);
    for (uint32_t i = 0; i < PRESERVED; i++) {
        const uint32_t origin = origin_of(s->registers[preserved_register(i)]);
        const enum kind kind = s->places[origin].kind;
        const bool by_luck = kind == STORED_BELOW_SP || kind == LEFT_BELOW_SP || kind == CLOBBERED;

        if (values[i] != frame->preserved[i]) {
            record(s, NOT_PRESERVED, preserved_register(i), 0, 0);
        } else if (by_luck && !bit(frame->was_tainted, (int)i)) {
            record(s, NOT_PRESERVED, preserved_register(i), origin, 0);
        }
    }
    if (s->sp != frame->sp) {
        record(s, NOT_PRESERVED, SP, 0, 0);
    }
}

/* Whatever this build of a C function leaves alone, the next may change. */
static void clobber(struct shadow *s, uint32_t function)
{
    const uint64_t scratch = 0x100F | UINT64_C(0xFFFF) << S0 | UINT64_C(1) << APSR;

    for (uint64_t list = scratch & ~s->results_of(function); list; list &= list - 1) {
        const uint32_t number = __builtin_ctzll(list);

        s->registers[number] = unknown(s, ALL, place_at(s, s->pc, CLOBBERED, number));
    }
}

static void pop_frame(struct shadow *s, bool returns)
{
    const struct frame *frame = &s->frames[--s->depth];

    if (returns && frame->is_checked) {
        check_preserved(s, frame);
    }
    if (returns && frame->clobbers) {
        clobber(s, s->places[frame->place].detail);
    }
    if (returns && frame->size && value_of(s, 0)) {
        taint_range(s, value_of(s, 0), frame->size, place_at(s, s->pc, HEAP, 0));
    }
    s->place = s->depth ? s->frames[s->depth - 1].place : 0;
}

/* A subroutine may return for its caller, whose frame then ends unchecked. False if no call returns to `pc`. */
static bool leave(struct shadow *s, uint32_t pc)
{
    uint32_t depth = s->depth;

    while (depth && s->frames[depth - 1].return_address != pc) {
        depth--;
    }
    while (depth && s->depth >= depth) {
        pop_frame(s, s->depth == depth || !s->frames[s->depth - 1].return_address);
    }
    return depth;
}

/* The last instruction was `branch`, and the next is `first`. */
static void follow_branch(struct shadow *s, const struct op *branch, const struct op *first)
{
    const struct function *from = &s->functions[branch->function], *to = &s->functions[first->function];

    if (branch->traits & CALLS) {
        enter(s, branch, first);
    } else if (!leave(s, first->tag) && from != to && to->start == first->tag && (from->is_c || to->acts_as_c)) {
        if (first->tag != (branch->tag & -2U) + branch->size || !(branch->reads || branch->n != NONE)) {
            enter(s, branch, first);
        }
    }
}

#endif
