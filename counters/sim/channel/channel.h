/* The memory that papitree shares with all simulated tasks, under either engine. It holds a header
 * of the engine's own, a slot for each task's counts, and rings for the tasks that send messages.
 * receiver.h is papitree's side of it, and task/ is the side that runs without libc.
 *
 * Every task can write to all of it, and may have changed user or have a stray pointer. So each
 * side works out the layout for itself, and checks every size and position that it reads here. */
#pragma once

#include "counters/sample.h"
#include "counters/sim/model/model.h"

/* A ticket is a serial number << SLOT_BITS | the index of a slot. It is never 0, and has 47 bits.
 */
enum { SLOT_BITS = 16, MAX_SLOTS = 1 << SLOT_BITS };

enum { TALLY_WORDS = sizeof(struct model_tally) / sizeof(uint64_t) };

/* An engine's slot starts with this. The task fills tallies[(version + 1) % 2] and then increments
 * `version`, so a whole tally is always there, even if the task is killed half-way. */
struct channel_slot {
    _Alignas(64) uint64_t ticket; /* 0 once papitree has stopped listening */
    uint64_t version;
    uint64_t tallies[2][TALLY_WORDS];
    uint64_t lost_samples;
    uint32_t ring; /* the index of the last ring that it tried to claim */
    uint32_t edge_ring, edge_count, edge_flaws; /* edges.h; the ring is the first of a chain */
};

/* Messages from the one task that has claimed it. The two positions only grow. */
struct ring {
    _Alignas(64) uint64_t owner; /* a ticket, or 0 */
    uint64_t written, taken;
    uint32_t next; /* in a chain of rings that hold edges */
};

static inline bool ring_claim(struct ring *ring, uint64_t ticket) {
    uint64_t nobody = 0;
    return !__atomic_load_n(&ring->owner, __ATOMIC_RELAXED) &&
           __atomic_compare_exchange_n(&ring->owner, &nobody, ticket, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

enum message_kind {
    MESSAGE_CODE,   /* a mapping; the tail is its path with a NUL, and is empty if it has no file */
    MESSAGE_DATA,   /* the same for one that is not executable */
    MESSAGE_SITE,   /* an allocation site's totals */
    MESSAGE_SAMPLE, /* the tail is its return addresses */
    /* Samples with `snapshot`, whose tail is a copy of the stack for papitree to unwind. */
    MESSAGE_SNAPSHOT,
    MESSAGE_CRASH,
};

enum { MAX_CALLERS = 127, MAX_MESSAGE_PATH = 4096, MAX_MESSAGE_TAIL = 128 << 10 };

/* In a ring, message_size bytes of it are followed by its tail. The fields are those of sample.h.
 */
struct message {
    uint32_t kind, tail_size;
    union {
        struct {
            uint64_t start, end, file_offset, inode, device;
            uint64_t edge_count; /* so many edges are older, and have addresses from before it */
        } mapping;
        struct allocation_site site;
        struct {
            uint64_t weight, ip, stack_id;
            struct sample_access access;
            uint32_t place; /* an enum data_place */
            struct allocation_site site;
        } sample;
    };
    struct {
        uint64_t ip; /* where the registers were taken, which may be after `sample.ip` */
        uint64_t stack_address, registers[SAMPLE_REGISTERS];
        uint32_t has_returned;
    } snapshot;
};

static inline size_t message_size(const struct message *message) {
    return message->kind >= MESSAGE_SNAPSHOT ? sizeof *message : offsetof(struct message, snapshot);
}

/* What an engine asks for. Sizes are multiples of 64, and a ring's is a power of two. */
struct channel_shape {
    uint32_t header_size, slot_size, ring_size, most_rings, most_edge_rings;
};

/* Where the parts lie in one process's mapping. */
struct channel {
    char *slots, *ring_bytes;
    struct ring *rings;
    uint32_t slot_size, slot_count, ring_size, ring_count;
    uint32_t edge_ring_count; /* these follow the rings for messages */
};

static inline uint64_t channel_full_size(struct channel_shape shape) {
    return shape.header_size + (uint64_t)MAX_SLOTS * shape.slot_size +
           (shape.most_rings + shape.most_edge_rings) * (sizeof(struct ring) + shape.ring_size);
}

/* If RLIMIT_FSIZE has made the file smaller than that, rings get three quarters of it. */
static inline struct channel channel_at(void *memory, uint64_t size, struct channel_shape shape) {
    uint64_t room = size - shape.header_size;
    uint64_t slots = (shape.most_rings ? room / 4 : room) / shape.slot_size;
    if (slots > MAX_SLOTS) slots = MAX_SLOTS;
    uint64_t rings = (room - slots * shape.slot_size) / (sizeof(struct ring) + shape.ring_size);
    uint64_t edge_rings = rings / 2 < shape.most_edge_rings ? rings / 2 : shape.most_edge_rings;
    rings = rings - edge_rings < shape.most_rings ? rings - edge_rings : shape.most_rings;
    struct channel channel = {.slots = (char *)memory + shape.header_size,
                              .slot_size = shape.slot_size,
                              .slot_count = (uint32_t)slots,
                              .ring_size = shape.ring_size,
                              .ring_count = (uint32_t)rings,
                              .edge_ring_count = (uint32_t)edge_rings};
    channel.rings = (struct ring *)(channel.slots + slots * shape.slot_size);
    channel.ring_bytes = (char *)(channel.rings + rings + edge_rings);
    return channel;
}

static inline struct channel_slot *channel_slot(const struct channel *channel, uint64_t ticket) {
    return (struct channel_slot *)(channel->slots + ticket % MAX_SLOTS * channel->slot_size);
}

/* Bytes of a ring from a position on. They wrap round to `rest` after `first_size`. */
struct ring_span {
    char *first, *rest;
    size_t first_size;
};

static inline struct ring_span ring_span(const struct channel *channel, const struct ring *ring,
                                         uint64_t position, size_t size) {
    char *bytes = channel->ring_bytes + (size_t)(ring - channel->rings) * channel->ring_size;
    size_t at = position % channel->ring_size, room = channel->ring_size - at;
    return (struct ring_span){bytes + at, bytes, size < room ? size : room};
}
