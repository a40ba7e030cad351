/* The interface of walk.c. walker.py reads this file through cffi, so it has no directives. */

enum { LIMBS = 16, BUCKETS = 64 << 6 };

/* Stands for all products of `value` and any generators from index `next` on. */
typedef struct {
    uint64_t value[LIMBS];
    double size; /* value, rounded */
    uint64_t next;
} node;

typedef void (*reporter)(const uint64_t *value, uint64_t entry);

typedef struct {
    const uint64_t *generators; /* ascending */
    size_t generator_count;
    const uint64_t *table; /* ascending, from 1 */
    const double *table_sizes;
    size_t table_count;
    size_t bucket_starts[BUCKETS];
    double low, high;    /* the candidates' range, with some slack for rounding */
    size_t limbs;        /* enough for `high`; a node's further limbs mean nothing */
    size_t tested_limbs; /* those with a candidate's words below its top one */
    reporter report;
    uint64_t *list;      /* if set, takes every one-limb candidate, untested: at most a budget and a table's worth */
    uint64_t candidates; /* counts up */
} search;

/* Call once, before any walk. */
void index_table(search *s);

/* Work on stack[0] for about `budget` steps, and return how many nodes of the stack are left to do.
 * The stack needs room for a node per generator of the longest product, and one more. */
size_t walk(search *s, node *stack, uint64_t budget);
