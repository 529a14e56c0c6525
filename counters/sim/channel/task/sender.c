#include "counters/sim/channel/task/sender.h"

void sender_start(struct sender *sender, struct channel channel, uint64_t ticket) {
    *sender = (struct sender){.channel = channel, .ticket = ticket};
    if (ticket % MAX_SLOTS < channel.slot_count) sender->slot = channel_slot(&channel, ticket);
}

void sender_publish(const struct sender *sender) {
    if (!sender_has_slot(sender)) return;
    struct channel_slot *slot = sender->slot;
    const uint64_t *words = (const uint64_t *)&sender->tally;
    uint64_t version = slot->version + 1;
    size_t count = (sender->tally.has_reuse    ? sizeof(struct model_tally)
                    : sender->tally.has_errors ? offsetof(struct model_tally, reuse)
                                               : offsetof(struct model_tally, errors)) /
                   sizeof *words;
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&slot->tallies[version % 2][i], words[i], __ATOMIC_RELEASE);
    __atomic_store_n(&slot->version, version, __ATOMIC_RELEASE);
}

/* The slot names the ring beforehand, so papitree can free it wherever the task is killed. */
static bool claim_ring(struct sender *sender) {
    for (uint32_t i = 0; !sender->ring && i < sender->channel.ring_count; i++) {
        struct ring *ring = &sender->channel.rings[i];
        if (__atomic_load_n(&ring->owner, __ATOMIC_RELAXED)) continue;
        __atomic_store_n(&sender->slot->ring, i, __ATOMIC_RELAXED);
        if (ring_claim(ring, sender->ticket)) sender->ring = ring;
    }
    return sender->ring != NULL;
}

static void put(const struct sender *sender, uint64_t position, const void *bytes, size_t size) {
    if (!size) return;
    struct ring_span span = ring_span(&sender->channel, sender->ring, position, size);
    __builtin_memcpy(span.first, bytes, span.first_size);
    __builtin_memcpy(span.rest, (const char *)bytes + span.first_size, size - span.first_size);
}

static bool wait_for_room(const struct sender *sender, size_t size, sender_wait *wait,
                          void *context) {
    const struct ring *ring = sender->ring;
    while (ring->written + size - __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE) >
           sender->channel.ring_size)
        if (!wait(context) || !sender_has_slot(sender)) return false;
    return true;
}

bool sender_send(struct sender *sender, const struct message *message, const void *tail,
                 sender_wait *wait, void *context) {
    size_t head_size = message_size(message), size = head_size + message->tail_size;
    if (!sender_has_slot(sender)) return false;
    if (!claim_ring(sender) || !wait_for_room(sender, size, wait, context)) {
        bool is_sample = message->kind == MESSAGE_SAMPLE || message->kind == MESSAGE_SNAPSHOT;
        if (is_sample && sender_has_slot(sender))
            __atomic_fetch_add(&sender->slot->lost_samples, 1, __ATOMIC_RELAXED);
        return false;
    }
    uint64_t start = sender->ring->written;
    put(sender, start, message, head_size);
    put(sender, start + head_size, tail, message->tail_size);
    __atomic_store_n(&sender->ring->written, start + size, __ATOMIC_RELEASE);
    return true;
}
