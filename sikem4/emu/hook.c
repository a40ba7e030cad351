/* What the emulator does at every block and instruction, where Python would be a hundred times too slow.
 * It decides nothing: Python prices each edge once, and is called back by stopping the CPU.
 * hook.py mirrors these structures. */
#include <stddef.h>
#include <stdint.h>

enum { BUCKETS = 1 << 14, FRAMES = 1 << 12, CHECKPOINTS = 1 << 16, WINDOW = 1 << 16 };
enum stop { STOP_NONE, STOP_NEW_EDGE, STOP_WATCHED, STOP_DEADLINE };
enum { EDGE_CALL = 1, EDGE_TAIL_CALL = 2, EDGE_MAY_RETURN = 4, EDGE_AFTER_BRANCH = 8 };
enum { PROBE_TRACE = 1, PROBE_ALIGNED = 2 };

struct function {
    uint64_t total_cycles;
    uint32_t depth;     /* above 1 in recursion, whose time must count once */
    uint32_t is_public; /* neither it nor its callees are traced */
};

/* A block as entered from one pipeline state. Its cost thus ignores where Unicorn cuts blocks. */
struct edge {
    struct edge *next;
    struct function *function;
    uint64_t count;
    uint32_t from, address, size, to;
    uint32_t source;  /* the instruction before the block */
    uint32_t penalty; /* of the branch that led here */
    uint32_t cycles, instructions, flags, return_address;
};

struct frame {
    struct function *function;
    uint64_t entered;
    uint32_t return_address; /* 0 for a tail call, which returns with the frame below it */
};

/* The registers that hold an instruction's address or a division's operands; 0 is none. */
struct probe {
    uint8_t flags, registers[2];
};

struct event {
    uint32_t pc, value;
};

struct state {
    int (*stop_cpu)(void *cpu);
    int (*read_register)(void *cpu, int id, void *value);

    uint64_t cycles, instructions;
    uint64_t now; /* cycles before the current block: no timer shows a wrap whose interrupt is still to come */
    uint64_t deadline;
    uint32_t pipeline, watched_flags;
    uint32_t stop, stop_address, stop_size;
    uint32_t probe_flags, misaligned_pc, misaligned_address;
    uint32_t follow_calls, depth, public_depth;
    uint64_t events, digest, window_start;

    struct edge *buckets[BUCKETS];
    struct frame frames[FRAMES];
    uint64_t checkpoints[CHECKPOINTS]; /* the digest after each WINDOW events */
    struct event window[WINDOW];
    struct probe probes[1 << 21];
};

size_t state_size(void)
{
    return sizeof(struct state);
}

static struct edge **bucket(struct state *s, uint32_t from, uint32_t address)
{
    return &s->buckets[((address >> 1) + from * 40503U) % BUCKETS];
}

void add_edge(struct state *s, struct edge *edge)
{
    struct edge **head = bucket(s, edge->from, edge->address);

    edge->next = *head;
    *head = edge;
}

/* Code lies in the first 2 MB of flash or of SRAM. */
struct probe *probe_at(struct state *s, uint32_t pc)
{
    return &s->probes[(((pc >> 8) & 0x200000) | (pc & 0x1FFFFF)) >> 1];
}

static void trace(struct state *s, uint32_t pc, uint32_t value)
{
    if (s->public_depth) {
        return;
    }
    if (s->events - s->window_start < WINDOW) {
        s->window[s->events - s->window_start] = (struct event){pc, value};
    }
    /* Each step is a bijection of the digest, so a single difference never cancels. */
    s->digest = (s->digest ^ (((uint64_t)pc << 32) | value)) * 0x9E3779B97F4A7C15U;
    s->digest ^= s->digest >> 32;
    s->events++;
    if (s->events % WINDOW == 0 && s->events / WINDOW <= CHECKPOINTS) {
        s->checkpoints[(s->events / WINDOW) - 1] = s->digest;
    }
}

static void leave_frames(struct state *s, uint32_t address)
{
    uint32_t depth = s->depth;

    while (depth && s->frames[depth - 1].return_address != address) {
        depth--;
    }
    while (depth && s->depth >= depth) {
        const struct frame *frame = &s->frames[--s->depth];

        s->public_depth -= frame->function->is_public;
        if (--frame->function->depth == 0) {
            frame->function->total_cycles += s->cycles - frame->entered;
        }
    }
}

static void follow_calls(struct state *s, const struct edge *edge)
{
    if (edge->flags & (EDGE_CALL | EDGE_TAIL_CALL)) {
        if (s->depth < FRAMES) {
            s->frames[s->depth++] = (struct frame){edge->function, s->cycles, edge->return_address};
            s->public_depth += edge->function->is_public;
            edge->function->depth++;
        }
    } else if (edge->flags & EDGE_MAY_RETURN) {
        leave_frames(s, edge->address);
    }
}

/* A block that stops here has not run and is not charged; Unicorn hooks it again on resuming. */
void on_block(void *cpu, uint64_t address, uint32_t size, struct state *s)
{
    struct edge *edge = *bucket(s, s->pipeline, (uint32_t)address);

    while (edge && (edge->from != s->pipeline || edge->address != address || edge->size != size)) {
        edge = edge->next;
    }
    if (!edge || (edge->flags & s->watched_flags) || s->cycles >= s->deadline) {
        s->stop = !edge ? STOP_NEW_EDGE : STOP_WATCHED;
        if (s->cycles >= s->deadline) {
            s->stop = STOP_DEADLINE;
        }
        s->stop_address = (uint32_t)address;
        s->stop_size = size;
        s->stop_cpu(cpu);
        return;
    }
    s->now = s->cycles;
    s->cycles += edge->penalty;
    if ((s->probe_flags & PROBE_TRACE) && (edge->flags & EDGE_AFTER_BRANCH)) {
        trace(s, edge->source, edge->address);
    }
    if (s->follow_calls) {
        follow_calls(s, edge);
    }
    s->cycles += edge->cycles;
    s->instructions += edge->instructions;
    s->pipeline = edge->to;
    edge->count++;
}

/* Reading address registers here is several times faster than Unicorn's memory hooks. */
void on_instruction(void *cpu, uint64_t address, uint32_t size, struct state *s)
{
    const uint32_t pc = (uint32_t)address;
    const struct probe *probe = probe_at(s, pc);
    const uint32_t flags = probe->flags & s->probe_flags;
    uint32_t value = 0;

    (void)size;
    if (!flags) {
        return;
    }
    s->read_register(cpu, probe->registers[0], &value);
    if ((flags & PROBE_ALIGNED) && value % 4 && !s->misaligned_pc) {
        s->misaligned_pc = pc;
        s->misaligned_address = value;
        s->deadline = 0; /* Unicorn cannot stop inside an IT block, so stop after it at the latest */
        s->stop_cpu(cpu);
    }
    if (flags & PROBE_TRACE) {
        trace(s, pc, value);
        if (probe->registers[1]) {
            s->read_register(cpu, probe->registers[1], &value);
            trace(s, pc, value);
        }
    }
}

/* How many leading words equal `paint`. */
size_t painted_words(const uint32_t *words, size_t count, uint32_t paint)
{
    size_t i = 0;

    while (i < count && words[i] == paint) {
        i++;
    }
    return i;
}
