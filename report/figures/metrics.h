/* What can be said of a row: its counts, times and memory, and the rates derived from them.
 *
 * A tally is an array of `slot_count` counts that stands for one process or for any sum of them.
 * Each rate has two slots of its own, its halves (misses and accesses, say), because a rate over
 * several rows uses only the rows in which both were counted. */
#pragma once

#include "base/rates.h"
#include "report/runs/run.h"

enum metric_kind {
    METRIC_CPU,     /* nanoseconds */
    METRIC_ELAPSED, /* nanoseconds; of several processes, the longest */
    METRIC_MEMORY,  /* KiB; of several processes, the largest */
    METRIC_COUNT,
    METRIC_RATE,
};

struct metric {
    const char *key;     /* an event's or a rate's name, or cpu, elapsed or memory */
    const char *role;    /* an event's canonical name; else the same as the key */
    const char *heading; /* of its column; like the key, it is not escaped */
    const char *noun;    /* for a sentence: "L1d misses" */
    enum metric_kind kind;
    bool is_clock;           /* an event that counts nanoseconds */
    bool is_miss;            /* an event that counts misses of some cache or predictor */
    bool is_cost;            /* an event that is the simulator's estimate, in cycles */
    bool of_cpu_model;       /* an event that only --sim-model=cpu simulates, or a rate of one */
    bool of_breakdown;       /* one of those that is counted only if asked for, or a rate of one */
    bool is_share;           /* a rate that is a part of the estimated cycles */
    bool is_factor;          /* a ratio that says how many times worse something gets */
    bool of_process;         /* a thread, an exec or a region has none of its own */
    size_t slot;             /* in a tally; an event's is its index; a rate's whole is the next */
    const struct rate *rate; /* the rest is for rates only */
    size_t part, whole;      /* indexes of events */
};

struct metrics {
    struct metric *items; /* the events in their order, then cpu, elapsed, memory and the rates */
    size_t count, event_count, slot_count;
    const struct metric *cpu, *elapsed, *memory;
    const struct metric *rates, *end; /* the first rate, and the place after the last */
    /* What rows are ranked by: `cycles`, or else `cost`, L1d misses, the first kind of miss, the
     * first event or CPU time. */
    const struct metric *lead;
    /* Each of the rest may be NULL. */
    const struct metric *miss_cost, *l1d_hit;
    const struct metric *cost;   /* miss-cost or, in a run without it, memory-cost */
    const struct metric *cycles; /* estimated-cycles or, with --breakdown, measured ones */
    /* From the miss curves: the working set, and beside others the LLC's hit rate and the growth
     * of miss-cost. They follow `end`, and are not in `count`. */
    const struct metric *working_set, *beside_hit, *beside_cost, *curves_end;
    const struct metric *versus; /* behind VS PARENT: `cost` per instruction, or else l1d-hit */
};

/* A rate of fewer than this many accesses says more about chance than about the program. */
enum { METRIC_FEW = 1000 };

struct value {
    double number; /* NaN if not counted, and for a rate of no accesses */
    enum count_state state;
    double error;    /* under --fast, in the unit of `number`; else 0 */
    bool swamped;    /* a rate whose error leaves it no meaning */
    bool impossible; /* a percentage outside 0..100 */
    bool few;        /* a rate of fewer than METRIC_FEW accesses */
};

/* Borrows the names of the run's events. Only the events and the scope need to be filled in. */
struct metrics *metrics_create(const struct run *run);
void metrics_destroy(struct metrics *metrics);

/* By key, role or heading, in any letter case and with any spaces, _ or - around words; or NULL. */
const struct metric *metrics_find(const struct metrics *metrics, const char *name);
/* Whether two names are the same by that rule. */
bool metrics_same_name(const char *a, const char *b);

/* Whether the figure of several processes is the sum of theirs, so that each has a share of it. */
bool metric_adds_up(const struct metric *metric);

bool metric_is_percentage(const struct metric *metric);

/* Which cycles a cost is an estimate of: "lost to cache and TLB misses". */
const char *metric_cycles_phrase(const struct metric *cost);

struct value metric_value(const struct metric *metric, const struct count *tally);

/* An empty tally, which the caller frees. */
struct count *tally_create(const struct metrics *metrics);
void tally_clear(const struct metrics *metrics, struct count *tally);
void tally_add(const struct metrics *metrics, struct count *tally, const struct count *other);
void tally_add_counts(const struct metrics *metrics, struct count *tally,
                      const struct count *counts);
void tally_add_process(const struct metrics *metrics, struct count *tally,
                       const struct process *process);
void tally_add_thread(const struct metrics *metrics, struct count *tally,
                      const struct thread *thread);
/* What one process did during an interval. */
void tally_add_active(const struct metrics *metrics, struct count *tally,
                      const struct interval_process *active);
void tally_add_interval(const struct metrics *metrics, struct count *tally,
                        const struct interval *interval);
/* The whole of a run, whatever its scope. */
void tally_add_run(const struct metrics *metrics, struct count *tally, const struct run *run);

/* Signs that threads busy-wait, as OpenMP's and rayon's do. Such a loop rereads one cache line for
 * as long as another thread takes, so it adds instructions without adding misses. A loop that only
 * computes looks the same, so reports give this as a possibility. */

#define SPINNING_REMEDY "make them sleep, as OMP_WAIT_POLICY=passive does for OpenMP"

/* Whether so many instructions, with so few L1d misses, could be mostly spinning. */
bool spinning_fits(double instructions, double l1d_misses);

/* Whether a simulated process has that pattern, in threads that write to each other's lines. */
bool spinning_is_likely(const struct metrics *metrics, const struct process *process);
