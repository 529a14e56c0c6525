/* The command line, parsed and checked. */
#pragma once

#include "counters/source.h"
#include "report/table/view.h"

enum mode { MODE_RUN, MODE_LOAD, MODE_COMPARE, MODE_LIST, MODE_DOCTOR, MODE_HELP, MODE_VERSION };

enum file_kind {
    FILE_TEXT,
    FILE_JSON,
    FILE_CSV,
    FILE_HTML,
    FILE_TRACE,
    FILE_FOLDED,
    FILE_FOLDED_MERGED,
    FILE_CALLGRIND,
    FILE_MARKDOWN,
    FILE_BENCHMARK,
    FILE_KINDS
};

struct texts {
    const char **items;
    size_t count;
};

struct options {
    enum mode mode;
    char **operands; /* the command, the files or the pattern; NULL-terminated */
    size_t operand_count;

    struct request request; /* complete, PAPITREE_SOURCE and `needs` included */
    char *events;           /* every -e, joined */
    struct texts release, sim_only, fail_above;
    size_t pid, interval_ms; /* 0 if not given */
    size_t repeat;           /* at least 1 */
    bool all_cpus, per_cpu, wait_all, stacks, quiet;
    struct view view;
    const char *files[FILE_KINDS]; /* as typed, or NULL */
};
