/* A task's side of the channel. Like all of this folder it runs in the simulated process, so it has
 * no libc, no writable globals and no system calls, and uses no vector register. */
#pragma once

#include "counters/sim/channel/channel.h"

/* All zeroes make a sender that nobody hears. */
struct sender {
    struct model_tally tally;
    struct channel channel;
    struct channel_slot *slot;
    struct ring *ring; /* NULL until its first message */
    uint64_t ticket;
};

/* Takes the slot that papitree has lent with the ticket, and starts the tally from 0. */
void sender_start(struct sender *sender, struct channel channel, uint64_t ticket);

/* Whether the slot is still this task's. It stays so if papitree is killed. */
static inline bool sender_has_slot(const struct sender *sender) {
    return sender->slot &&
           __atomic_load_n(&sender->slot->ticket, __ATOMIC_ACQUIRE) == sender->ticket;
}

void sender_publish(const struct sender *sender);

/* Sleeps for a moment, in which papitree may empty the rings. False if papitree may be gone. */
typedef bool sender_wait(void *context);

/* Waits for as long as the ring is full. False if the message was not sent, because no ring is free
 * or papitree is gone; a sample is then counted as lost. */
bool sender_send(struct sender *sender, const struct message *message, const void *tail,
                 sender_wait *wait, void *context);
