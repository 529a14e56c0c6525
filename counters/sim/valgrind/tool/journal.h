/* Translated code only writes its accesses down. This plays them through the model, a batch at a
 * time, and credits the thread that made them. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"
#include "counters/sim/valgrind/tool/model.h"

/* What translated code keeps at the start of the thread's first shadow registers. */
struct journal_state {
    uint64_t cursor; /* where the next record goes, below any instructions that the tally lacks */
    uint64_t tally;  /* instructions, above the accesses that needed no record */
};

enum { JOURNAL_CURSOR_BITS = 32, JOURNAL_INSTRUCTION_SHIFT = 20, JOURNAL_MAX_BLOCK = 4096 };

/* A block whose records would reach beyond this first calls journal_make_room. It may then write
 * as many as JOURNAL_MAX_BLOCK, wherever they end. */
extern uint64_t *const journal_limit;
void journal_make_room(void);

/* `sampled_level` is the level whose misses are sampled, or -1. */
void journal_init(const struct sim_level *geometry, int sampled_level);

/* Counts and publishes everything so far. Not for use from translated code. */
void journal_settle(void);
