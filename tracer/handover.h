/* What the kernel hands a new program: its arguments, environment and auxiliary vector. */
#pragma once

#include <elf.h>

#include "tracer/proc.h"

struct handover {
    struct proc_strings arguments, environment;
    uint64_t auxv[AT_EXECFN + 1]; /* by AT_ constant; all 0 if the kernel hides it from us */
};

/* At an exec stop. The memory is kept for the next read. */
void handover_read(struct handover *handover, pid_t pid);
void handover_destroy(struct handover *handover);
