/* papitree's side of the channel: lends each task a slot, and reads its tally and its messages. */
#pragma once

#include "counters/sim/channel/channel.h"
#include "counters/sim/channel/shared_file.h"

struct receiver {
    struct shared_file file; /* starts with the engine's header */
    struct channel channel;
    bool names_data;     /* --data: samples describe their access */
    bool breakdown;      /* edges have every count */
    uint32_t used_count; /* slots from here on have never been lent. */
    uint32_t *free_slots, free_count;
    uint64_t last_serial;
    char *tail; /* of the message that is being passed on */
};

/* A slot, as lent to one task. The task can write to the slot, so what matters is kept here. */
struct slot_lease {
    uint64_t ticket;
    struct channel_slot *slot;
    struct model_tally tally; /* as last read */
    bool published;           /* the task has published a tally */
    uint64_t taken, lost_samples;
    size_t edge_count; /* of which the sink has been told */
};

bool receiver_create(struct receiver *receiver, const char *name, struct channel_shape shape,
                     struct error *error);

/* Does nothing if the receiver is all zeroes, or could not be created. */
void receiver_destroy(struct receiver *receiver);

/* The engine's whole slot starts as zeroes. Fails if every slot is taken. */
bool receiver_lend(struct receiver *receiver, struct slot_lease *lease, struct error *error);

/* The task stops publishing and sending, but what it has under way may still arrive. */
void receiver_stop_listening(const struct slot_lease *lease);

/* Also stops listening. The slot and its ring may be lent again at once. */
void receiver_take_back(struct receiver *receiver, const struct slot_lease *lease);

/* Brings the lease's tally up to date. */
void receiver_read(struct slot_lease *lease);

/* Passes on the task's waiting messages. */
void receiver_drain(struct receiver *receiver, struct slot_lease *lease,
                    const struct sample_sink *sink);

/* ---- receiver_edges.c ---- */

/* Tells the sink of the edges that it has not heard of, as far as the task's first `most`. */
void edges_announce(const struct receiver *receiver, struct slot_lease *lease, uint64_t most,
                    const struct sample_sink *sink);

/* Gives the sink the counts of every edge that it has heard of. */
void edges_read(const struct receiver *receiver, struct slot_lease *lease,
                const struct sample_sink *sink);

/* Frees the task's rings. */
void edges_take_back(const struct receiver *receiver, const struct slot_lease *lease);
