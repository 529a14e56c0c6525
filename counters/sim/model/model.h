/* The cache model: accesses in, counts out. It runs inside the simulated process, so it has no
 * libc, no writable globals, no pointers in its constants, no locks and no system calls, and it
 * never reads the program's memory. Any record is safe to play. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sim_counts.h"
#include "base/sim_reuse.h"
#include "counters/sample.h"
#include "counters/sim/model/block.h"
#include "counters/sim/model/record.h"

enum { SIM_LEVELS = 3, SIM_MAX_WAYS = 64 };

struct sim_level {
    uint32_t sets, ways;
};

/* Under --fast, as in struct estimate of counters/source.h. */
struct model_errors {
    uint64_t skipped_work;
    uint64_t squared_noise[SIM_COUNTS]; /* the bits of a double, which grow as it does */
    uint64_t bias[SIM_COUNTS];
};

/* The others are exact even if work is skipped. */
static inline bool model_estimates(enum sim_count count) {
    return count != SIM_INSTRUCTIONS && count != SIM_ACCESSES && count != SIM_SYSTEM_CALLS;
}

/* All that the model has counted for one task. Only the model writes it. The channel carries it as
 * 64-bit words that never fall, so a histogram is just one more array here. */
struct model_tally {
    uint64_t counts[SIM_COUNTS];
    uint64_t has_errors,
        has_reuse; /* until one is set, its part is zeroes and need not be carried */
    struct model_errors errors;
    struct reuse_histogram reuse;
};

enum model_kind { MODEL_CPU, MODEL_LRU };

/* The instruction sets for which the inner loops exist. All give the same counts. */
enum model_vectors { MODEL_PLAIN, MODEL_AVX2, MODEL_AVX512 };

struct model_config {
    struct sim_level levels[SIM_LEVELS];
    enum model_kind kind;
    enum model_vectors vectors;
    bool traces_reuse; /* --working-set */
    bool explain;      /* --data: gather the evidence that takes time */
    bool breakdown;    /* count the events with the trait SIM_IN_BREAKDOWN */
};

struct model_process;
struct model_thread;
struct shared_lines;

/* The engine gives each its memory: zeroed, aligned to a page, and costing only where touched. */
size_t model_process_size(const struct model_config *config);
size_t model_thread_size(const struct model_config *config);
struct model_process *model_process_init(void *memory, const struct model_config *config,
                                         uint64_t first_stack_pointer);
struct model_thread *model_thread_init(void *memory, struct model_process *process);
void model_thread_exit(struct model_thread *thread);

/* Gives the process the table that all those of the run have in common (cpu/sharing_lines.h). */
void model_share_lines(struct model_process *process, struct shared_lines *lines);

/* Before a system call that may sleep. It needs no lock. A thread that takes over a line from one
 * that sleeps has one sharing miss, where it would have many beside one that runs. */
void model_thread_waits(struct model_thread *thread);

/* In the child of a fork, where `thread` is the only one left. */
void model_forked(struct model_thread *thread);

/* Whether the engine must let only one thread of a process call the model at a time. */
bool model_needs_lock(const struct model_config *config);

/* Picks the access at which one count has grown by `to_go`. */
struct model_sampler {
    enum sim_count count; /* one with the trait SIM_MAY_SAMPLE */
    int64_t to_go;        /* the model subtracts all that the count grows by */
    /* Set by the batch in which to_go falls to 0 or below: */
    uint64_t record;
    size_t index; /* in `records` */
    struct sample_access access;
};

/* The most that one record can add to a count. */
unsigned model_most_per_record(enum sim_count count);

enum { MODEL_RECORD_PADDING = 16 };

enum { MODEL_CUT_WORDS = (SIM_COUNTS + 3) & -4 };

/* A point in the input at which the engine wants to know the counts. It fills in `record`, the
 * instructions, and as the accesses those of the input's `hits` that come before it. model_play
 * adds the rest. */
struct model_cut {
    uint32_t record;                  /* how many records come before it */
    uint32_t counts[MODEL_CUT_WORDS]; /* their growth since the input's start */
};

/* What a thread has done since it last called model_play. */
struct model_input {
    const uint64_t *records; /* the model reads MODEL_RECORD_PADDING more, and ignores them */
    size_t record_count;     /* any number, taken to be spread evenly over the instructions */
    uint64_t instructions;
    /* Accesses without a record: the engine knows that they hit L1, change no cache and are not
     * chained. No sample falls on them. */
    uint64_t hits;
    struct model_cut *cuts; /* in order */
    size_t cut_count;
    /* For the breakdown, as block.h describes. The model reads one more word, and ignores it. */
    const uint64_t *path;
    size_t path_length;
    const void *blocks;
    bool is_skipped;      /* it has no records and no path: all its accesses are among `hits` */
    uint64_t swept_lines; /* then, how many lines long rep instructions have run through */
};

/* Makes it a skipped one. */
void model_skip_input(struct model_input *input);

/* What the kernel says of a thread's page faults. */
struct real_faults {
    uint64_t added;      /* since the model was last told */
    uint64_t in_input;   /* those of them that the next input has caused */
    uint64_t peak_bytes; /* of the process's resident memory */
};

/* Once any input of a process has been skipped, a page that is new to the model may have been
 * touched before. The engine then has to tell it of the faults before each input that it plays. */
bool model_has_skipped(const struct model_thread *thread);
void model_tell_faults(struct model_thread *thread, const struct real_faults *faults);

/* Adds to the tally. `sampler` may be NULL. */
void model_play(struct model_thread *thread, const struct model_input *input,
                struct model_tally *tally, struct model_sampler *sampler);

/* How many words at the path's end model_play leaves, since it can't tell yet where their last
 * branch went. The next input's path has to start with them. */
size_t model_path_unplayed(const struct model_input *input);

/* For the breakdown. It uses no vector register. */
static inline void model_count_kernel(struct model_tally *tally, unsigned calls, uint64_t cycles) {
    tally->counts[SIM_SYSTEM_CALLS] += calls;
    tally->counts[SIM_KERNEL_COST] += cycles;
    tally->counts[SIM_CYCLES] += cycles;
}

enum model_memory_event {
    MEMORY_MAPPED_FILE,      /* from a file that the run has not used yet */
    MEMORY_MAPPED_USED_FILE, /* from a program or library that the run has used before */
    MEMORY_MAPPED_ZEROES,    /* anonymous, as is all that the model was never told of */
    MEMORY_HUGE_PAGES,       /* by MAP_HUGETLB or MADV_HUGEPAGE */
    MEMORY_FILLED,           /* by read(2) and its like */
    MEMORY_REMAPPED,         /* by mremap(2), which keeps the pages' frames */
    MEMORY_SHARED,           /* by MAP_SHARED or shmat(2); it follows any MEMORY_MAPPED_ event */
    MEMORY_PRESENT,          /* before the simulation began: its pages are cold, but don't fault */
    /* These two only make pages fault again, for the breakdown. */
    MEMORY_RELEASED, /* by MADV_DONTNEED */
    MEMORY_HEAP_END, /* brk(2) has put it at `start` */
};

/* What the kernel did to the program's memory. */
struct memory_change {
    enum model_memory_event event;
    uint64_t start, size;
    uint64_t old_start, old_size; /* for MEMORY_REMAPPED */
    /* For MEMORY_SHARED: a number for the file or segment, or 0 for new anonymous memory. */
    uint64_t object, offset;
};

/* The accesses before the change must have been played. */
void model_change_memory(struct model_thread *thread, const struct memory_change *change);
