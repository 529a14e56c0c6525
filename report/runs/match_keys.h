/* Hashes that are equal for the same process in two runs. Level 0 takes in all that is known of a
 * process: its command line, title and working folder. Each further level leaves more out. */
#pragma once

#include "report/runs/run.h"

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
