/* The part of a Callgrind file that has counted functions: every event, and real numbers of calls.
 */
#pragma once

#include "report/export/callgrind_out.h"

/* The events that the functions have. Readers sort by the first, so it is the one that ranks them.
 */
struct callgrind_events {
    size_t indexes[MAX_EVENTS], count;
    size_t sampled; /* the index of the event that has source lines, or NO_FUNCTION_EVENT */
};

struct callgrind_events callgrind_events_of(const struct run *run);

/* `root` is the made-up function that stands for the process. */
void callgrind_put_counted(struct callgrind_out *writer, const struct run *run,
                           const struct callgrind_events *events, const struct process *process,
                           const struct frame *root);
