/* Misses on lines that threads or processes write in turn.
 *
 * Each thread plays thousands of accesses at once, and on a busy machine for milliseconds alone, so
 * the model never sees how their accesses would interleave. Instead a sample of the accesses finds
 * the lines that keep changing hands. Threads then count their writes to such a line, and each
 * write of another thread makes one later access miss, as long as that thread keeps writing.
 *
 * A thread has two sharers: one among its process's threads, and one that stands for the process
 * among all those that have shared mappings.
 */
#pragma once

#include "counters/sim/model/cpu/sharing_mappings.h"

struct sharer {
    struct shared_lines *shared;
    uint32_t id;          /* 0 until it has a table */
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

/* The same for the accesses to shared mappings. An access is still one miss at most. */
void sharing_play_mappings(struct sharer *sharer, struct shared_mappings *mappings,
                           struct batch *batch);

/* Notes that the thread has stopped writing, so that what it wrote causes one more miss at most. */
void sharing_pause(struct sharer *sharer);
