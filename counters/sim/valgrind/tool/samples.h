/* Tells papitree where a thread stands: at a sampled miss, and at a crash. */
#pragma once

#include "counters/sample.h"
#include "counters/sim/valgrind/tool/core.h"

struct position {
    uint64_t ip, sp, registers[SAMPLE_REGISTERS];
    uint64_t access_ip; /* as in struct sample */
};

/* To be called when code has been mapped. */
void samples_note_new_code(void);

struct position samples_position(ThreadId tid);

void samples_send(ThreadId tid, const struct position *position, uint64_t weight);
void samples_send_crash(ThreadId tid, const struct position *position);
