/* Turns what --fast has measured into counts and errors for the work that it leaves out. A gap
 * is counted at the last measured rate, so that a count can be read at any moment. The next
 * measurement then corrects that to the mean of the two, as later growth: a count never falls.
 *
 * All arithmetic is on integers, since the rounding mode and exception masks in MXCSR are the
 * program's. Each `grown` is what one input has added to the counts, less the cost of its hits. */
#pragma once

#include "counters/sim/model/model.h"

static inline uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static inline uint64_t most(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* For one count. A rate is for each access, or for each instruction, in units of 2^-24. */
struct extrapolation {
    uint64_t rate, noise_rate, bias_rate;
    uint64_t last_measured_rate;
    int64_t balance;                 /* what the tally has yet to get, or has had too much of */
    uint64_t bias_fraction;          /* what has not yet made a whole 1 there */
    unsigned __int128 squared_noise; /* of the gaps that are over */
};

struct estimates {
    uint64_t left_out[SIM_ACCESSES + 1]; /* instructions and accesses since the last measurement */
    uint64_t warmed[SIM_COUNTS], measured[SIM_COUNTS]; /* in the two parts of this window */
    uint64_t recent[SIM_COUNTS]; /* the sum of all measurements, each less as it gets older */
    unsigned costly_score;       /* rises with each measurement in which misses of L2 were costly */
    bool counts_llc_misses_once;
    struct extrapolation counts[SIM_COUNTS];
};

/* For an input that was played, in either part of a window. */
void estimates_warm_up(struct estimates *estimates, const uint64_t *grown);
void estimates_measure(struct estimates *estimates, const uint64_t *grown);

/* Takes the measurement's rates, and starts the next from zero. */
void estimates_end_measurement(struct estimates *estimates, const struct model_thread *thread);

/* Whether the measurement has a high cost, and a much higher one than the last. */
bool estimates_surprise(const struct estimates *estimates);

/* In place of estimates_end_measurement: the measurement adds to the noise, and sets no rate. */
void estimates_set_aside(struct estimates *estimates);

/* Drops the window that is under way, and any correction for the work so far. */
void estimates_restart(struct estimates *estimates);

/* Whether there have lately been enough misses of L1 to show in its hit rate. */
bool estimates_l1_matters(const struct estimates *estimates);

/* The work in which the outermost of L1 and L2 whose misses matter has lately been filled anew. */
uint64_t estimates_warm_up_needed(const struct estimates *estimates,
                                  const struct model_thread *thread);

/* Whether misses of L2 have been a steady part of the cost. */
bool estimates_l2_is_costly(const struct estimates *estimates);

/* For an input of a gap or a warm-up: puts an estimate in the place of what it has added. */
void estimates_replace(struct estimates *estimates, const uint64_t *grown,
                       struct model_tally *tally);

/* A long copy is a burst of misses, and there may be so few of them that no window ever has one. */
void estimates_miss_sweep(struct estimates *estimates, uint64_t lines,
                          const struct model_thread *thread);

/* What is measured after a gap is biased too. Without a warm-up, any miss may be due to the gap. */
enum doubt { DOUBT_SOME, DOUBT_ALL };
void estimates_doubt(struct estimates *estimates, const uint64_t *grown, enum doubt how_much,
                     struct model_tally *tally);
