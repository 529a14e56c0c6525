/* Walks a stack: from registers and a copy of it, from a list of callers, or in a stopped task. */
#pragma once

#include "counters/sample.h"
#include "tracer/stacks/unwind/address_space.h"

enum { MAX_DEPTH = 128 };

struct cfi_cache;

struct call_stack {
    uint32_t places[MAX_DEPTH]; /* innermost first */
    size_t depth;
};

void unwind_sample(struct cfi_cache *cache, const struct address_space *space,
                   const struct sample *sample, struct call_stack *stack);

/* The task is in a ptrace stop. The stack is empty if its registers can't be read. */
void unwind_stopped(struct cfi_cache *cache, const struct address_space *space,
                    struct call_stack *stack);
