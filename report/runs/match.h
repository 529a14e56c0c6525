/* Finds the same process in two runs of one job, despite new pids, temporary file names, another
 * working folder, and the order in which a parallel build happened to start things. */
#pragma once

#include "report/runs/run.h"

#define NO_MATCH SIZE_MAX

/* For each process of `from`, by id: the id of its counterpart in `to`, or NO_MATCH. No process is
 * the counterpart of two, and the parents of counterparts are counterparts. The caller frees it. */
size_t *match_processes(const struct run *from, const struct run *to);

/* The same. `by_order` has an item for each process of `from`, which is set if only the order of
 * birth told that process, or an ancestor, from its siblings. */
size_t *match_processes_noting_order(const struct run *from, const struct run *to, bool *by_order);

/* Matching goes by keys: hashes that are equal for the same process in two runs. Level 0 takes in a
 * process's command line, title and working folder. Each further level leaves more out. */
enum { MATCH_LEVELS = 7 };

struct match_key {
    uint64_t own;
    uint64_t subtree; /* its own and its descendants', whatever the order of siblings */
};

struct match_keys;

/* For the processes of `run`, to be compared with those of `other`. Borrows both. */
struct match_keys *match_keys_create(const struct run *run, const struct run *other);
void match_keys_destroy(struct match_keys *keys);

/* By id. A level is worked out when it is first asked for. */
const struct match_key *match_keys_at(struct match_keys *keys, size_t level);
