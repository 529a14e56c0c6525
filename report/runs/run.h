/* The record of one run on one host. Every report is a view of it.
 *
 * The run owns all that it points to. Arrays that are not const (a process's `regions`,
 * `data` and `curve` too) grow with APPEND, and run_destroy frees them; everything else comes from
 * run_alloc, run_text, run_args and run_counts, and may be shared. A set of counts has one for
 * each event. Times are nanoseconds since the run began. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/count.h"
#include "base/sim_reuse.h"

#define NO_PARENT SIZE_MAX
enum { NOT_MEASURED = -1 };

/* A command line: arbitrary bytes, split at NULs. */
struct args {
    size_t count;
    size_t size; /* of `text`, with the NUL that ends each argument */
    char text[];
};

/* for (const char *arg = args_first(args); arg; arg = args_next(args, arg)) */
const char *args_first(const struct args *args);
const char *args_next(const struct args *args, const char *arg);

struct outcome {
    enum { OUTCOME_UNKNOWN, OUTCOME_CODE, OUTCOME_SIGNAL } kind;
    int value;
};

enum process_flag {
    PROCESS_RUNNING = 1 << 0,        /* alive when the record was made */
    PROCESS_RELEASED = 1 << 1,       /* ran untraced; the row stands for its whole subtree */
    PROCESS_NOT_SIMULATED = 1 << 2,  /* ran, at least in part, outside the simulator */
    PROCESS_ARGV_CUT = 1 << 3,       /* only the start of its command line is kept */
    PROCESS_PARENT_GUESSED = 1 << 4, /* its creator died before announcing it */
    PROCESS_UNVERIFIED = 1 << 5,     /* read after death, when a lost counter can't be noticed */
    PROCESS_LOST_PRIVILEGE = 1 << 6, /* a set-uid or set-gid bit was ignored under ptrace */
    PROCESS_ATTACHED = 1 << 7, /* already running at the start; its earlier work is left out */
};

/* What each flag is called, by its bit's number. */
extern const struct flag {
    const char *name;    /* for programs */
    const char *mark;    /* for people */
    const char *meaning; /* NULL where the mark says it all */
} flags_named[];
extern const size_t flags_count;

struct frame {
    const char *function; /* demangled; FILE+0xOFFSET where there is no symbol */
    const char *object;   /* the executable or library, or NULL */
    const char *file;     /* the source file, or NULL */
    int line;
    bool inlined; /* the compiler inlined it into the next frame out */
};

struct stack {
    const uint32_t *frames; /* indexes into the profile's frames, innermost first */
    size_t depth;
    uint64_t samples;
    uint64_t weight;       /* the events that its samples stand for; shares go by this */
    double weight_squares; /* the sum of each sample's weight squared; 0 if not recorded */
};

struct profile {
    const struct frame *frames;
    size_t frame_count;
    const struct stack *stacks;
    size_t stack_count;
    uint64_t lost_samples;
};

/* Why accesses to some data are costly. `share` is the part of its cost that shows the evidence. */
struct cause {
    enum cause_kind {
        CAUSE_UNCLEAR,
        CAUSE_POINTER_CHASING, /* misses whose address came from the miss before */
        CAUSE_SCATTERED,       /* independent misses that no prefetcher predicts */
        CAUSE_WIDE_STRIDE,     /* a constant stride of `stride_bytes`, a line or more */
        CAUSE_SPARSE_LINES,    /* few bytes are used of each line */
        CAUSE_SET_CONFLICTS,   /* lines evict each other from a few sets of a cache with room */
        CAUSE_FALSE_SHARING,   /* `writers` write different bytes of one line in turn */
        CAUSE_TLB_MISSES,
    } kind;
    double share;
    uint64_t stride_bytes;
    struct frame writers[2];
    /* Of false sharing in a shared mapping, the same in every process; else 0. It is not saved. */
    uint32_t shared_line;
};

/* The samples of one source line that fell on a data object. */
struct data_use {
    struct frame frame; /* the innermost frame of the user's code, as profile_own_frame gives it */
    uint64_t samples, weight;
    struct cause cause; /* from these samples alone */
};

/* What a process's samples fell on, with --data. */
struct data_object {
    enum data_kind { DATA_HEAP, DATA_GLOBAL, DATA_STACK, DATA_FILE, DATA_OTHER } kind;
    const char *name;               /* a global's symbol or a file's path; else NULL */
    const struct frame *allocation; /* of heap blocks: the caller of the allocator first */
    size_t allocation_depth;
    uint64_t bytes, blocks;
    uint64_t samples, weight; /* as in a stack */
    double line_use;          /* the part of each fetched line that was used, or NOT_MEASURED */
    struct cause cause;
    const struct data_use *uses; /* the heaviest first */
    size_t use_count;
};

/* The code between papitree_region_begin and papitree_region_end, summed over a process's threads.
 * A nested region is named by its path, such as "solve/step", and counts in its parent too. */
struct region {
    const char *name;
    uint64_t calls;
    struct count *own;
};

/* The lines of a source file around those that lead in a profile, with --annotate. */
struct source_file {
    const char *path; /* as in a frame */
    enum source_state { SOURCE_CURRENT, SOURCE_NEWER_THAN_PROGRAM, SOURCE_MISSING } state;
    struct source_line {
        int number;
        const char *text;
    } * lines; /* in rising order; from run_alloc */
    size_t line_count;
};

/* The calls of a function from one other. */
struct function_caller {
    size_t function; /* the caller's index in the same process's functions */
    uint64_t calls;
    struct count *own, *total; /* the callee's during these calls, without and with its callees */
};

/* What a function did, by counting rather than sampling. */
struct function_counts {
    struct frame frame; /* of its first instruction */
    uint64_t calls;
    struct count *own, *total; /* without and with its callees */
    const struct function_caller *callers;
    size_t caller_count;
};

/* What a cache of this size would miss. */
struct curve_point {
    uint64_t bytes;
    struct reuse_counts missed;
};

struct exec {
    const struct args *args;
    uint64_t start_ns;
    struct count *own;
};

struct thread {
    int tid;
    const char *name; /* its last comm, or NULL */
    int64_t cpu_ns;   /* or NOT_MEASURED */
    struct count *own;
};

/* Where something ran. */
struct origin {
    int rank;         /* or NOT_MEASURED */
    const char *host; /* or NULL */
};

struct process {
    size_t id;     /* its index in the run */
    size_t parent; /* the creator's id, which is always smaller; or NO_PARENT */
    int pid;
    unsigned flags; /* enum process_flag */
    const struct origin
        *branch; /* NULL, unless it is no process but a heading among merged ranks */
    const struct args *args;
    const struct args *joined_args; /* if it is attached, what it ran then; else NULL */
    const char *title; /* what it last called itself, if that is not its command line; else NULL */
    const char *cwd;   /* its working folder at its last exec, or its creator's; or NULL */
    struct outcome exit;
    uint64_t start_ns, end_ns;   /* a process that is still running ends with the run */
    int64_t cpu_ns, max_rss_kib; /* or NOT_MEASURED */
    /* The same of a simulated process, with the simulator's own share; 0 if not measured. */
    uint64_t simulator_cpu_ns, simulator_rss_kib;
    struct count *own;
    struct exec *execs;
    size_t exec_count;
    struct thread *threads;
    size_t thread_count;
    const struct profile *profile; /* NULL if it has no samples, kept or lost */
    const struct frame *crash;     /* the stack at a fatal signal, innermost first */
    size_t crash_depth;
    struct region *regions;
    size_t region_count;
    struct data_object *data; /* the heaviest first */
    size_t data_count;
    const struct function_counts *functions;
    size_t function_count;

    /* With --working-set, in rising order of size. The last point holds for all larger sizes. */
    struct curve_point *curve;
    size_t curve_count;
    uint64_t working_set_bytes; /* with a curve: the size beyond which little more is gained */
    int pinned_cpu;             /* the only CPU on which it may run, or NOT_MEASURED */
    uint64_t turns;             /* if it is pinned, its context switches */
    /* With --contention, its counts if it had shared caches with what ran beside it; else NULL. */
    struct count *beside_others;
};

struct event {
    const char *name;
    const char *role; /* the canonical name by which rates find it, or NULL */
    const char **terms;
    size_t term_count;
};

struct cpu_counts {
    int cpu;
    struct count *totals;
};

struct interval_process {
    size_t id;
    struct count *own;
    int64_t cpu_ns; /* or NOT_MEASURED */
};

/* Differences since the interval before. Only processes that were active are listed. */
struct interval {
    uint64_t end_ns;
    struct count *totals;
    struct interval_process *processes;
    size_t process_count;
    struct cpu_counts *cpus; /* with --per-cpu */
    size_t cpu_count;
};

/* A stretch of the run during which counting was on. */
struct window {
    uint64_t start_ns, end_ns;
};

enum scope {
    SCOPE_TREE,        /* counts for each process */
    SCOPE_TREE_BY_CPU, /* processes without counts, and the whole tree's counts on each CPU */
    SCOPE_SYSTEM,      /* no processes; `cpus` is filled with --per-cpu */
};

struct run {
    const struct args *command; /* has no arguments for -a without a command */
    struct outcome exit;
    uint64_t elapsed_ns;
    int64_t started_unix_ns;
    enum scope scope;
    bool simulated;
    bool fast;      /* only part of the work was simulated, and the rest is estimated from it */
    bool breakdown; /* it was counted with --breakdown */
    bool windowed;  /* only `windows` were counted, which may be none */

    const char *source, *domain, *host, *cpu, *kernel, *version;
    const char *recipe, *geometry, *sampled_event; /* each may be NULL */
    const char *sim_engine, *sim_model;            /* NULL unless it is simulated */
    /* NULL, unless the counts are estimates for `geometry` from a run with these caches. */
    const char *simulated_geometry;
    int host_cpus, host_llcs; /* that the command could use; 0 if not recorded */
    int sim_revision; /* rises when a correction moves simulated counts; 0 unless simulated */
    int rank;         /* under a cluster launcher, else NOT_MEASURED */

    /* The environment that the command started with; both are NOT_MEASURED if it is unknown. */
    int64_t environment_variables, environment_bytes;
    const char
        *cpu_features; /* those by which libraries choose their code, between spaces; or NULL */

    struct event *events;
    size_t event_count; /* fixed before the first set of counts is made */
    struct count *totals;
    const char **notices;
    size_t notice_count;
    const char **advice; /* those of the notices that are of use only before a run */
    size_t advice_count;
    struct process **processes;
    size_t process_count;
    struct interval *intervals;
    size_t interval_count;
    struct cpu_counts *cpus;
    size_t cpu_count;
    struct window *windows;
    size_t window_count;
    struct source_file *source_files;
    size_t source_file_count;

    struct pool *pool;
};

struct run *run_create(void);
void run_destroy(struct run *run);

/* Zeroed memory that lasts as long as the run. */
void *run_alloc(struct run *run, size_t size);
/* A copy that equal texts share. NULL gives NULL. */
const char *run_text(struct run *run, const char *text);
/* A copy of NUL-separated arguments; the last needs no NUL. */
const struct args *run_args(struct run *run, const char *text, size_t size);
/* A set of empty counts. */
struct count *run_counts(struct run *run);

/* A process with the next id, no parent, no arguments, empty counts and nothing measured. */
struct process *run_add_process(struct run *run);
/* How the notice starts that is followed by a path, and by why its DWARF is there but of no use. */
#define NOTICE_UNREADABLE_DEBUG_INFO "cannot read the debug information of "

/* Adds a notice, unless the run already has it. */
void run_notice(struct run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The same for one that was said before the command started, and that reports don't repeat. */
void run_advise(struct run *run, const char *line);
bool run_is_advice(const struct run *run, const char *notice);

static inline bool run_is_simulated(const struct run *run) {
    return run->simulated;
}

/* Whether its engine is the one that has --breakdown and --fast. */
bool run_has_translator(const struct run *run);

/* One interval of a run as a small run of its own, so that every view can be applied to it. */

enum slice_members {
    SLICE_ACTIVE,         /* the processes that were active, with no parents */
    SLICE_WITH_ANCESTORS, /* the tree above them too, with empty counts */
};

/* Each process has the interval's counts and CPU time, and the command that it had then. The result
 * borrows from the run, and takes no longer to make as the run grows. */
struct run *slice_create(const struct run *run, const struct interval *interval,
                         enum slice_members members);
