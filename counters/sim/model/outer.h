/* What happens beyond L1. Each model takes the batch's misses, of which only the origins are set,
 * and fills in the rest. */
#pragma once

#include "counters/sim/model/state.h"

void lru_play_misses(struct model_thread *thread);
void cpu_play_misses(struct model_thread *thread);

/* The warm start, in warm.c: the lines that the kernel leaves in the caches when it handles the
 * first touch of a page, and when it copies to the program's memory. */
void warm_fault(struct model_thread *thread, uint64_t address);
void warm_fill(struct model_thread *thread, uint64_t start, uint64_t size);
