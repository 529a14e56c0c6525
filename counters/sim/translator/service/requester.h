/* The task whose request is being answered, and what /proc says of it and of the run's others. */
#pragma once

#include <sys/types.h>

#include "base/mapped_file.h"
#include "counters/sim/translator/exchange.h"

struct requester {
    pid_t tid, pid;
    uint64_t address; /* where it has the module that it asks about */
    uint32_t slot;
    const struct exchange_file *exchange; /* the main thread changes its tids */
};

static inline bool requester_lives(const struct requester *requester) {
    return LOAD_ACQUIRE(requester->exchange->tids[requester->slot]) == requester->tid;
}

/* The file that the task has mapped at its `address`. The mapping's path is not kept. */
bool requester_find_file(const struct requester *requester, struct mapping *mapping,
                         struct mapped_file *file);

/* Whether a task of the run can write to that file without opening it again: by a descriptor, or by
 * a shared mapping. A write through a mapping need not even change the file's times. */
bool requester_file_has_writer(const struct requester *requester, const struct mapping *mapping,
                               const struct stat *status);
