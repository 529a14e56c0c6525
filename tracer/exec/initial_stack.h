/* What the kernel hands a new program: its arguments, environment and auxiliary vector. */
#pragma once

#include <elf.h>
#include <limits.h>

#include "tracer/proc.h"

struct initial_stack {
    struct proc_strings arguments, environment;
    uint64_t arguments_address;   /* or 0 if unknown */
    char execfn[PATH_MAX];        /* the path that was given to execve, or empty */
    uint64_t auxv[AT_EXECFN + 1]; /* by AT_ constant; all 0 if the kernel hides it from us */
};

/* At an exec stop. The memory is kept for the next read. */
void initial_stack_read(struct initial_stack *initial_stack, pid_t pid);
void initial_stack_destroy(struct initial_stack *initial_stack);
