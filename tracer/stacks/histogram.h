/* One process's samples, summed by stack. */
#pragma once

#include "tracer/stacks/unwind/unwind.h"

/* Zeroed, it is empty. */
struct histogram {
    struct histogram_entry *entries;
    uint64_t lost_samples;
};

/* Returns the stack's entry, which lasts as long as the histogram. */
const struct histogram_entry *histogram_add(struct histogram *histogram,
                                            const struct call_stack *stack, uint64_t weight);
void histogram_clear(struct histogram *histogram);

/* A profile that belongs to the run. The places must have been named. */
const struct profile *histogram_profile(struct histogram *histogram, const struct code *code,
                                        struct run *run);

/* The innermost frame of the user's code in an entry's stack. `profile` is the latest one. */
const struct frame *histogram_own_frame(const struct histogram_entry *entry,
                                        const struct profile *profile);
