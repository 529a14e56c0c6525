/* Translated code only appends a record of each access to a buffer, the journal. This plays the
 * journal through the model, and adds the counts to the thread that made the accesses. */
#pragma once

#include "counters/sim/model/model.h"
#include "counters/sim/valgrind/tool/core.h"

/* What translated code keeps at the start of the thread's first shadow registers. */
struct journal_state {
    uint64_t *cursor;      /* where the next record goes */
    uint64_t instructions; /* since the journal was last played */
};

/* Follows that. For each operand of a rep instruction that is under way, the last byte of the line
 * that was recorded last; otherwise 0. */
struct repeat_state {
    uint64_t lines[2];
};

enum { JOURNAL_MAX_BLOCK = 4096 };

/* A block whose records would reach beyond `room_end` first calls journal_make_room. It may then
 * write as many as JOURNAL_MAX_BLOCK, wherever they end. */
extern uint64_t *journal_room_end;
void journal_make_room(void);

/* `sampled_count` is an enum sim_count, or -1. */
void journal_init(int sampled_count);

/* Plays the journal and publishes the counts. Not for use from translated code. */
void journal_flush(void);
