/* Tells papitree where a thread stands: at a sampled miss, and at a crash. */
#pragma once

#include "counters/sample.h"
#include "counters/sim/valgrind/tool/core.h"

struct position {
    uint64_t ip, sp, registers[SAMPLE_REGISTERS];
};

void samples_init(void);

struct position samples_position(ThreadId tid);

/* How many misses to let pass before the next sample, in a process that has had so many. It starts
 * small, so that a short process has samples too. It is random, so as not to lock onto a loop, but
 * the same in every run. */
uint64_t samples_next_gap(uint64_t misses);

void samples_send(ThreadId tid, const struct position *position, uint64_t weight);
void samples_send_crash(ThreadId tid, const struct position *position);
