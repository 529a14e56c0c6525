/* Tells papitree where a thread stands: at a sampled miss, and at a crash. */
#pragma once

#include "counters/sim/model/model.h"
#include "counters/sim/valgrind/tool/core.h"

struct position {
    uint64_t ip, sp, registers[SAMPLE_REGISTERS];
    uint64_t access_ip; /* as in struct sample */
};

/* To be called when code has been mapped. */
void samples_note_new_code(void);

struct position samples_position(ThreadId tid);

/* How much a count is to grow before the next sample, in a process where it has reached `so_far`.
 * It starts small, so that a short process has samples too. It is random, so as not to lock onto a
 * loop, but the same in every run. */
uint64_t samples_next_gap(enum sim_count count, uint64_t so_far);

void samples_send(ThreadId tid, const struct position *position, uint64_t weight);
void samples_send_crash(ThreadId tid, const struct position *position);
