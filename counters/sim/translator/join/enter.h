/* Starts the runtime in a running process, all of whose threads papitree holds in ptrace stops.
 * Nothing that the program could notice is changed until the last thread has been sent in, so a
 * failure, or papitree's death, at any moment before that leaves it running natively. */
#pragma once

#include "base/error.h"
#include "counters/sim/translator/compartments.h"
#include "counters/sim/translator/join_block.h"

struct entrance {
    pid_t *tids; /* NULL unless a process is being entered */
    struct joined_thread *threads;
    size_t thread_count, sent_count;
    uint64_t image;
};

/* Maps the runtime in the process. `boot` has all that does not depend on the process's memory. On
 * failure the process is as it was. */
bool entrance_open(struct entrance *entrance, const pid_t *tids, size_t thread_count,
                   const struct boot *boot, const struct compartment *compartment,
                   struct error *error);

/* Whether this is the next thread to be sent in. They go in the order of `tids`. */
bool entrance_awaits(const struct entrance *entrance, pid_t tid);

/* The last thread admits them all, and closes the entrance. */
bool entrance_send(struct entrance *entrance, uint64_t ticket, struct error *error);
void entrance_close(struct entrance *entrance);
