/* Tells papitree where a thread stands: at a sampled miss, and at a crash. */
#pragma once

#include "counters/sample.h"
#include "counters/sim/tool/core.h"

struct position {
    uint64_t ip, sp, registers[SAMPLE_REGISTERS];
};

void samples_init(void);

struct position samples_position(ThreadId tid);

/* How many misses to let pass before the next sample. Random, so as not to lock onto a loop, but
 * the same in every run. */
uint64_t samples_next_gap(void);

void samples_send(ThreadId tid, const struct position *position);
void samples_send_crash(ThreadId tid, const struct position *position);
