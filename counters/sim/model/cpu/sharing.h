/* Misses on lines that threads write in turn.
 *
 * Each thread plays thousands of accesses at once, and on a busy machine for milliseconds alone, so
 * the model never sees how their accesses would interleave. Instead a sample of the accesses finds
 * the lines that keep changing hands. Threads then count their writes to such a line, and each
 * write of another thread makes one later access miss, as long as that thread keeps writing.
 *
 * Threads update `struct shared_lines` without a lock. A race can lose a few writes, and no more.
 */
#pragma once

#include "counters/sim/model/batch.h"

enum { SHARED_LINES = 2048, SHARER_SLOTS = 256 };

struct shared_line {
    _Alignas(SIM_LINE) uint32_t key;
    uint32_t last_thread; /* to have been sampled on it */
    bool last_wrote;
    uint8_t heat;    /* +1 for a sampled write, -1 for one to a rival for this entry; 0 frees it */
    uint8_t turns;   /* how often it has changed hands */
    uint32_t writes; /* of all the threads that watch it */
    struct writer {
        uint64_t bytes;
        uint32_t thread, progress; /* the thread's progress when it wrote */
    } writers[2];                  /* the last, and the last other one */
};

struct shared_lines {
    /* By thread: +1 for each batch, and +RECENT_BATCHES when it waits or ends. */
    struct {
        _Alignas(SIM_LINE) uint32_t value;
    } progress[SHARER_SLOTS];
    struct shared_line lines[SHARED_LINES];
};

/* One thread's part. */
struct sharer {
    struct shared_lines *shared;
    uint32_t id;          /* from 1 */
    uint32_t next_sample; /* a record's index in the next batch */
    uint32_t batches_to_scan;
    uint32_t batch_number;

    /* The contended lines that it watches, with the same indexes as the shared ones. */
    uint32_t keys[SHARED_LINES];
    struct watch {
        uint64_t own_bytes, other_bytes;
        uint32_t batch_number; /* in which it was last accessed */
        uint32_t writes_seen, own_writes;
        uint32_t pending;             /* others' writes that have yet to cause a miss */
        uint32_t missed_at, wrote_at; /* in the thread's instructions */
    } watches[SHARED_LINES];
};

/* Adds the sharing misses to the batch's misses, which stay in the order of their origins. */
void sharing_play(struct sharer *sharer, struct batch *batch);

/* Notes that the thread has stopped writing, so that what it wrote causes one more miss at most. */
void sharing_pause(struct sharer *sharer);
