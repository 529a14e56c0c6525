/* papitree's side of edges.h. */
#include "counters/sim/channel/receiver.h"

#include <sys/param.h>

#include "counters/sim/channel/edges.h"

/* Goes through a task's edges in order. */
struct edge_walk {
    const struct channel *channel;
    uint64_t ticket;
    size_t width, index; /* of the next edge, from the start of `ring` */
    uint32_t ring;
};

static struct edge_walk walk_from(const struct receiver *receiver, const struct slot_lease *lease,
                                  size_t index) {
    return (struct edge_walk){&receiver->channel, lease->ticket, edge_width(receiver->breakdown),
                              index, __atomic_load_n(&lease->slot->edge_ring, __ATOMIC_RELAXED)};
}

/* NULL if the program has overwritten the chain of rings. */
static const struct edge *next_edge(struct edge_walk *walk) {
    const struct channel *channel = walk->channel;
    size_t per_ring = edges_per_ring(channel, walk->width);
    for (;; walk->index -= per_ring) {
        if (walk->ring - channel->ring_count >= channel->edge_ring_count) return NULL;
        const struct ring *ring = &channel->rings[walk->ring];
        if (__atomic_load_n(&ring->owner, __ATOMIC_RELAXED) != walk->ticket) return NULL;
        if (walk->index < per_ring)
            return edge_in_ring(channel, walk->ring, walk->index++, walk->width);
        walk->ring = __atomic_load_n(&ring->next, __ATOMIC_RELAXED);
    }
}

void edges_announce(const struct receiver *receiver, struct slot_lease *lease, uint64_t most,
                    const struct sample_sink *sink) {
    size_t count = __atomic_load_n(&lease->slot->edge_count, __ATOMIC_ACQUIRE);
    count = MIN(count, MIN(most, MAX_EDGES));
    struct edge_walk walk = walk_from(receiver, lease, lease->edge_count);
    for (const struct edge *edge; lease->edge_count < count && (edge = next_edge(&walk));)
        sink->edge(sink->context, lease->edge_count++, edge->caller, edge->callee);
}

/* The task may be running, or may have been killed, between two of its stores. A count can then be
 * off by one batch, in either direction. */
static uint64_t at_least_zero(uint64_t word) {
    return (int64_t)word < 0 ? 0 : word;
}

static void read_edge(struct slot_lease *lease, const struct edge *edge, size_t width,
                      struct edge_counts *counts) {
    counts->calls = edge->calls;
    counts->jumps = edge->jumps;
    if ((int64_t)edge->words[width] < 0) receiver_read(lease);
    for (size_t i = 0; i < MIN(width, SIM_COUNTS); i++) {
        uint64_t total = __atomic_load_n(&edge->words[width + i], __ATOMIC_RELAXED);
        counts->own[i] = at_least_zero(__atomic_load_n(&edge->words[i], __ATOMIC_RELAXED));
        counts->total[i] =
            (int64_t)total < 0 ? at_least_zero(total + lease->tally.counts[i] + 1) : total;
    }
}

void edges_read(const struct receiver *receiver, struct slot_lease *lease,
                const struct sample_sink *sink) {
    unsigned flaws = __atomic_load_n(&lease->slot->edge_flaws, __ATOMIC_RELAXED);
    struct edge_walk walk = walk_from(receiver, lease, 0);
    struct edge_counts counts = {0};
    for (size_t i = 0; i < lease->edge_count; i++) {
        const struct edge *edge = next_edge(&walk);
        if (!edge) {
            flaws |= EDGES_MISSING;
            break;
        }
        read_edge(lease, edge, walk.width, &counts);
        sink->edge_counts(sink->context, i, &counts);
    }
    if (flaws) sink->edge_flaws(sink->context, flaws);
}

/* The chain can't be trusted, and lacks a ring if the task was killed as it claimed one. */
void edges_take_back(const struct receiver *receiver, const struct slot_lease *lease) {
    const struct channel *channel = &receiver->channel;
    struct ring *rings = channel->rings + channel->ring_count;
    for (struct ring *ring = rings; ring < rings + channel->edge_ring_count; ring++)
        if (__atomic_load_n(&ring->owner, __ATOMIC_RELAXED) == lease->ticket)
            __atomic_store_n(&ring->owner, 0, __ATOMIC_RELEASE);
}
