#include "counters/sim/model/reuse_stack.h"

static const uint32_t hole = UINT32_MAX; /* as an entry's `next` */

static uint32_t log_length(uint32_t depth) {
    return 2 * depth;
}

size_t reuse_stack_size(uint32_t depth) {
    return log_length(depth) * (sizeof(struct reuse_entry) + 2 * sizeof(uint32_t));
}

struct reuse_stack reuse_stack_at(void *memory, uint32_t depth, uint32_t spacing_bits) {
    struct reuse_entry *log = memory;
    uint32_t *chains = (uint32_t *)(log + log_length(depth));
    return (struct reuse_stack){log, chains, chains + log_length(depth), depth, spacing_bits, 0};
}

/* Neighbouring keys get neighbouring chains, so that a small process touches few pages of them. */
static uint32_t *chain_of(const struct reuse_stack *stack, uint32_t key) {
    enum { RUN_BITS = 9 };
    uint32_t index = key >> stack->spacing_bits;
    index += (index >> RUN_BITS) * 0x9e3779b1 >> 12;
    return &stack->chains[index & (log_length(stack->depth) - 1)];
}

static void append(struct reuse_stack *stack, uint32_t key) {
    uint32_t *chain = chain_of(stack, key);
    stack->log[++stack->latest] = (struct reuse_entry){key, *chain};
    *chain = stack->latest;
}

static uint32_t holes_from(const struct reuse_stack *stack, uint32_t entry) {
    uint32_t count = 0;
    for (; entry <= stack->latest; entry += entry & -entry) count += stack->holes[entry];
    return count;
}

static void make_hole(struct reuse_stack *stack, uint32_t entry) {
    stack->log[entry].next = hole;
    for (; entry; entry &= entry - 1) stack->holes[entry]++;
}

/* Closes the holes, and forgets the oldest lines beyond the stack's depth. */
static void compact(struct reuse_stack *stack) {
    uint32_t last = stack->latest, lines = last - holes_from(stack, 1);
    for (uint32_t entry = 1; entry <= last; entry++) {
        *chain_of(stack, stack->log[entry].key) = 0;
        stack->holes[entry] = 0;
    }
    stack->latest = 0;
    for (uint32_t entry = 1; entry <= last; entry++)
        if (stack->log[entry].next != hole && lines-- <= stack->depth)
            append(stack, stack->log[entry].key);
}

uint32_t reuse_stack_use(struct reuse_stack *stack, uint32_t key) {
    if (stack->latest + 1 == log_length(stack->depth)) compact(stack);
    uint32_t *link = chain_of(stack, key), distance = REUSE_UNKNOWN;
    while (*link && stack->log[*link].key != key) link = &stack->log[*link].next;
    uint32_t entry = *link;
    if (entry) {
        distance = stack->latest - entry - holes_from(stack, entry);
        *link = stack->log[entry].next;
        make_hole(stack, entry);
    }
    append(stack, key);
    return distance;
}
