/* Walks a stack with libunwind, from registers and either a copy of the stack or a stopped task. */
#pragma once

#include "counters/sample.h"
#include "tracer/stacks/unwind/code_map.h"

enum { MAX_DEPTH = 128 };

struct unwinder;

struct call_stack {
    uint32_t places[MAX_DEPTH]; /* innermost first */
    size_t depth;
    bool met_unknown_code; /* so the map may be out of date */
};

/* Whose stack it is. */
struct unwind_target {
    pid_t tid;
    const struct process_root *root;
    const struct code_map *map;
    struct generated_code *generated;
    enum precision precision;
};

struct unwinder *unwinder_create(struct code *code);
void unwinder_destroy(struct unwinder *unwinder);

void unwind_sample(struct unwinder *unwinder, const struct unwind_target *target,
                   const struct sample *sample, struct call_stack *stack);

/* The task is in a ptrace stop. The stack is empty if its registers can't be read. */
void unwind_stopped(struct unwinder *unwinder, const struct unwind_target *target,
                    struct call_stack *stack);

/* The place of one instruction. Returns false if no code is mapped there. */
bool unwind_place_at(struct code *code, const struct unwind_target *target, uint64_t address,
                     uint32_t *place);

/* The file of a range that has a path, opened if need be. */
struct object *unwind_object_of(struct code *code, const struct unwind_target *target,
                                struct code_range *range);
