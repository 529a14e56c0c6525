/* One process's samples, summed by stack. */
#pragma once

#include "tracer/stacks/unwind/unwind.h"

/* Zeroed, it is empty. */
struct histogram {
    struct histogram_entry *entries;
    uint64_t lost_samples;
};

void histogram_add(struct histogram *histogram, const struct call_stack *stack, uint64_t weight);
void histogram_clear(struct histogram *histogram);

/* A profile that belongs to the run. The places must have been named. */
const struct profile *histogram_profile(const struct histogram *histogram, const struct code *code,
                                        struct run *run);
