/* Lines that clflush or a non-temporal store takes out of the caches.
 *
 * The stages play a whole batch through one level at a time, so they can't evict in mid-batch.
 * Evictions are instead collected, and carried out when the batch has been played. The batch is cut
 * short before the first access that could tell the difference. */
#pragma once

#include "counters/sim/model/state.h"

/* A batch also ends when so many lines have the same offset in their pages, which address
 * randomisation does not change. A large memcpy streams to as many as four pages in turn. */
enum { EVICTIONS_PER_OFFSET = 4 };

/* The records that evict, one for each line. */
struct evictions {
    size_t count;
    uint16_t records[LINES_PER_PAGE * EVICTIONS_PER_OFFSET];
};

/* Lowers the batch's `record_count` as needed, but never to 0. */
void evictions_collect(struct evictions *evictions, struct batch *batch);

/* For the batch that was just played: takes the lines out of the thread's L1 and L2, and the LLC.
 * False if there were none. */
bool evictions_apply(const struct evictions *evictions, struct model_thread *thread);
