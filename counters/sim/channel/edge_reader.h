/* papitree's side of edges.h. */
#pragma once

#include "counters/sim/channel/receiver.h"

/* Tells the sink of the edges that it has not heard of, as far as the task's first `most`. */
void edges_announce(const struct receiver *receiver, struct slot_lease *lease, uint64_t most,
                    const struct sample_sink *sink);

/* Gives the sink the counts of every edge that it has heard of. */
void edges_read(const struct receiver *receiver, struct slot_lease *lease,
                const struct sample_sink *sink);

/* Frees the task's rings. */
void edges_take_back(const struct receiver *receiver, const struct slot_lease *lease);
