/* Walks a stack with libunwind, from registers and either a copy of the stack or a stopped task. */
#pragma once

#include "counters/sample.h"
#include "tracer/stacks/space.h"

enum { MAX_DEPTH = 128 };

struct unwinder;

struct call_stack {
    uint32_t places[MAX_DEPTH]; /* innermost first */
    size_t depth;
    bool met_unknown_code; /* so the space may be out of date */
};

/* Whose stack it is. */
struct subject {
    pid_t tid;
    const struct space *space;
    enum precision precision;
};

struct unwinder *unwinder_create(struct code *code);
void unwinder_destroy(struct unwinder *unwinder);

void unwind_sample(struct unwinder *unwinder, const struct subject *subject,
                   const struct sample *sample, struct call_stack *stack);

/* The task is in a ptrace stop. The stack is empty if its registers can't be read. */
void unwind_stopped(struct unwinder *unwinder, const struct subject *subject,
                    struct call_stack *stack);
