/* A thread's call stack, rebuilt from the log of its calls and returns. Nothing logs a switch to
 * another stack, as by swapcontext or Go's scheduler, so this also judges whether it is whole. */
#pragma once

#include "counters/sim/translator/runtime/thread.h"

#pragma GCC visibility push(hidden)

enum {
    MAX_FRAMES = 1 << 19, /* enough for a stack of 8 MiB */
    /* The kernel keeps other mappings at least this far below the main stack. */
    MAIN_STACK_ROOM = 128 << 20,
};

static inline bool is_on_main_stack(const struct process *process, uint64_t address) {
    return address >= process->first_sp - MAIN_STACK_ROOM;
}

/* `frames` has room for MAX_FRAMES. */
void shadow_stack_start(struct shadow_stack *stack, struct shadow_frame *frames);

void shadow_stack_apply(struct thread *thread, const struct log_entry *first,
                        const struct log_entry *end);

void shadow_stack_enter_handler(struct shadow_stack *stack, uint64_t sp, uint64_t return_address);

/* Whether it has every caller of the function that makes the next entry, and no others. */
bool shadow_stack_is_whole(const struct thread *thread, const struct log_entry *next);

/* The innermost return addresses, as far as they are known to be of one stack. */
size_t shadow_stack_callers(const struct shadow_stack *stack, uint64_t *callers, size_t most);

#pragma GCC visibility pop
