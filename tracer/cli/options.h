/* The command line, parsed and checked, and the modes that act on it. */
#pragma once

#include "base/error.h"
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
    size_t pid, interval_ms, delay_ms, duration_ms; /* 0 if not given */
    size_t repeat;                                  /* at least 1 */
    bool all_cpus, per_cpu, wait_all, paused, stacks, quiet;
    struct view view;
    const char *files[FILE_KINDS]; /* as typed, or NULL */
};

/* The options borrow from argv. Destroy them whether or not parsing succeeds. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_destroy(struct options *options);

/* The option that selects each mode. */
extern const char *const mode_names[];

/* Refuses options that don't go together. `given` holds the long names of those that were typed. */
bool options_check(const struct options *options, const struct texts *given, struct error *error);

/* Each mode does all its printing, and returns papitree's exit status. */
int mode_run(const struct options *options);
int mode_load(const struct options *options);
int mode_compare(const struct options *options);
int mode_list(const struct options *options);
int mode_doctor(const struct options *options);
int mode_help(const struct options *options);
int mode_version(const struct options *options);

/* What a run records of the place where papitree was started, for --load and --compare. */

/* This process's rank under Open MPI, MPICH or Slurm, or NOT_MEASURED. */
int surroundings_rank(void);

/* The size of papitree's environment, which a command inherits. No name or value is kept. */
void surroundings_record_environment(struct run *run);

void surroundings_record_cpu_features(struct run *run);

/* How many CPUs and LLCs a process may use, or with 0 papitree and so its command. A rank is often
 * bound to a part of its host, and records the whole, which it shares with the other ranks. */
void surroundings_record_cpus(struct run *run, pid_t pid);
