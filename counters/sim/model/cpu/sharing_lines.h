/* The lines that keep changing hands. Each process has a table for its threads, and the channel has
 * one for the shared mappings of all processes. A table starts as zeroes.
 *
 * It is updated without a lock, and nothing in it is used as an address or an unchecked index. A
 * race can lose a few writes, and no more. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "counters/sim/model/record.h"

enum { SHARED_LINES = 2048, SHARER_SLOTS = 256 };

struct shared_line {
    _Alignas(SIM_LINE) uint32_t key;
    uint32_t last_sharer; /* to have been sampled on it */
    bool last_wrote;
    uint8_t heat;    /* +1 for a sampled write, -1 for one to a rival for this entry; 0 frees it */
    uint8_t turns;   /* how often it has changed hands */
    uint32_t writes; /* of all the sharers that watch it */
    struct line_writer {
        uint64_t bytes;
        uint32_t sharer, progress; /* the sharer's progress when it wrote */
    } writers[2];                  /* the last, and the last other one */
};

struct shared_lines {
    uint32_t last_id; /* in the channel: of a process, or of an anonymous mapping */
    /* By sharer: +1 for each batch, and +RECENT_BATCHES when it waits or ends. */
    struct {
        _Alignas(SIM_LINE) uint32_t value;
    } progress[SHARER_SLOTS];
    struct shared_line lines[SHARED_LINES];
};
