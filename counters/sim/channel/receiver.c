#include "counters/sim/channel/receiver.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { READ_ATTEMPTS = 1000 };

bool receiver_create(struct receiver *receiver, const char *name, struct channel_shape shape,
                     struct error *error) {
    size_t size = shared_file_fit(channel_full_size(shape) + SHARED_FILE_ALIGNMENT);
    if (size < shape.header_size + 2 * (size_t)shape.ring_size) {
        error_set(error, EFBIG, "the file size limit leaves the simulator no shared memory");
        return error_remedy(error, "raise `ulimit -f` to 16 MiB or more");
    }
    if (!shared_file_create(&receiver->file, name, size, OTHERS_WRITE, error)) return false;
    receiver->channel = channel_at(receiver->file.memory, size, shape);
    receiver->free_slots = xcalloc(receiver->channel.slot_count, sizeof *receiver->free_slots);
    receiver->tail = xcalloc(MAX_MESSAGE_TAIL + 1, 1);
    return true;
}

void receiver_destroy(struct receiver *receiver) {
    shared_file_destroy(&receiver->file);
    free(receiver->free_slots);
    free(receiver->tail);
}

/* ---- Slots ---- */

bool receiver_lend(struct receiver *receiver, struct slot_lease *lease, struct error *error) {
    const struct channel *channel = &receiver->channel;
    uint32_t index = receiver->used_count;
    if (receiver->free_count)
        index = receiver->free_slots[--receiver->free_count];
    else if (index < channel->slot_count)
        receiver->used_count++;
    else
        return error_set(error, ENOSPC, "the simulator counts no more than %u tasks at once",
                         channel->slot_count);

    /* The Valgrind engine passes a ticket as the FS base, for which ptrace takes only 47 bits. */
    receiver->last_serial = receiver->last_serial % INT32_MAX + 1;
    *lease = (struct slot_lease){.ticket = receiver->last_serial << SLOT_BITS | index,
                                 .slot = channel_slot(channel, index)};
    memset(lease->slot, 0, channel->slot_size);
    lease->slot->ticket = lease->ticket;
    return true;
}

/* NULL if the task has claimed none. */
static struct ring *ring_of(const struct receiver *receiver, const struct slot_lease *lease) {
    uint32_t index = __atomic_load_n(&lease->slot->ring, __ATOMIC_RELAXED);
    if (index >= receiver->channel.ring_count) return NULL;
    struct ring *ring = &receiver->channel.rings[index];
    return __atomic_load_n(&ring->owner, __ATOMIC_ACQUIRE) == lease->ticket ? ring : NULL;
}

void receiver_stop_listening(const struct slot_lease *lease) {
    __atomic_store_n(&lease->slot->ticket, 0, __ATOMIC_RELEASE);
}

void receiver_take_back(struct receiver *receiver, const struct slot_lease *lease) {
    receiver_stop_listening(lease);
    receiver->free_slots[receiver->free_count++] = lease->ticket % MAX_SLOTS;
    edges_take_back(receiver, lease);
    struct ring *ring = ring_of(receiver, lease);
    if (!ring) return;
    ring->written = ring->taken = 0;
    __atomic_store_n(&ring->owner, 0, __ATOMIC_RELEASE);
}

void receiver_read(struct slot_lease *lease) {
    const struct channel_slot *slot = lease->slot;
    uint64_t *kept = (uint64_t *)&lease->tally;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint64_t words[TALLY_WORDS], version = __atomic_load_n(&slot->version, __ATOMIC_ACQUIRE);
        for (size_t i = 0; i < TALLY_WORDS; i++)
            words[i] = __atomic_load_n(&slot->tallies[version % 2][i], __ATOMIC_ACQUIRE);
        if (__atomic_load_n(&slot->version, __ATOMIC_RELAXED) != version) continue;
        for (size_t i = 0; i < TALLY_WORDS; i++) kept[i] = MAX(kept[i], words[i]);
        lease->published |= version != 0;
        return;
    }
}

/* ---- Messages ---- */

static void pass_mapping(const struct message *message, const char *path,
                         const struct sample_sink *sink) {
    struct mapping mapping = {.start = message->mapping.start,
                              .end = message->mapping.end,
                              .file_offset = message->mapping.file_offset,
                              .path = *path ? path : "//anon",
                              .inode = message->mapping.inode,
                              .device = message->mapping.device};
    if (mapping.start >= mapping.end) return;
    if (message->kind == MESSAGE_CODE)
        sink->mapping(sink->context, &mapping);
    else if (sink->data_mapping)
        sink->data_mapping(sink->context, &mapping);
}

static void add_snapshot(struct sample *sample, const struct message *message, const void *stack) {
    sample->access_ip = message->sample.ip;
    sample->ip = message->snapshot.ip;
    memcpy(sample->registers, message->snapshot.registers, sizeof sample->registers);
    sample->has_returned = message->snapshot.has_returned;
    sample->stack_address = message->snapshot.stack_address;
    sample->stack = stack;
    sample->stack_size = message->tail_size;
}

static void pass_sample(const struct receiver *receiver, const struct message *message,
                        const struct sample_sink *sink) {
    struct sample sample = {.weight = message->sample.weight, .ip = message->sample.ip};
    if (message->kind == MESSAGE_SAMPLE) {
        sample.callers = (const uint64_t *)receiver->tail;
        sample.caller_count = MIN(message->tail_size / sizeof *sample.callers, MAX_CALLERS);
    } else {
        add_snapshot(&sample, message, receiver->tail);
    }
    if (receiver->names_data) {
        sample.access = &message->sample.access;
        sample.place = message->sample.place <= PLACE_STACK ? message->sample.place : PLACE_UNKNOWN;
        sample.site = sample.place == PLACE_HEAP ? &message->sample.site : NULL;
        sample.stack_id = message->sample.stack_id;
    }
    (message->kind == MESSAGE_CRASH ? sink->crash : sink->sample)(sink->context, &sample);
}

static void pass_on(const struct receiver *receiver, const struct message *message,
                    const struct sample_sink *sink) {
    switch (message->kind) {
    case MESSAGE_CODE:
    case MESSAGE_DATA: pass_mapping(message, receiver->tail, sink); break;
    case MESSAGE_SITE:
        if (sink->site_totals) sink->site_totals(sink->context, &message->site);
        break;
    case MESSAGE_SAMPLE:
    case MESSAGE_SNAPSHOT:
    case MESSAGE_CRASH: pass_sample(receiver, message, sink); break;
    default: break;
    }
}

static void copy_out(const struct channel *channel, const struct ring *ring, uint64_t position,
                     void *bytes, size_t size) {
    struct ring_span span = ring_span(channel, ring, position, size);
    memcpy(bytes, span.first, span.first_size);
    memcpy((char *)bytes + span.first_size, span.rest, size - span.first_size);
}

/* Whatever follows a message of an impossible size is dropped. */
static void drain_ring(struct receiver *receiver, struct slot_lease *lease, struct ring *ring,
                       const struct sample_sink *sink) {
    const struct channel *channel = &receiver->channel;
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE);
    while (written != lease->taken && written - lease->taken <= channel->ring_size) {
        struct message message;
        copy_out(channel, ring, lease->taken, &message, sizeof message);
        size_t size = message_size(&message) + message.tail_size;
        if (message.tail_size > MAX_MESSAGE_TAIL || size > written - lease->taken) break;
        copy_out(channel, ring, lease->taken + message_size(&message), receiver->tail,
                 message.tail_size);
        receiver->tail[message.tail_size] = '\0';
        lease->taken += size;
        __atomic_store_n(&ring->taken, lease->taken, __ATOMIC_RELEASE);
        if (message.kind == MESSAGE_CODE)
            edges_announce(receiver, lease, message.mapping.edge_count, sink);
        pass_on(receiver, &message, sink);
    }
    lease->taken = written;
    __atomic_store_n(&ring->taken, written, __ATOMIC_RELEASE);
}

void receiver_drain(struct receiver *receiver, struct slot_lease *lease,
                    const struct sample_sink *sink) {
    /* Read first, so that the mappings of these edges are in the ring. */
    uint32_t edge_count = __atomic_load_n(&lease->slot->edge_count, __ATOMIC_ACQUIRE);
    struct ring *ring = ring_of(receiver, lease);
    if (ring) drain_ring(receiver, lease, ring, sink);
    edges_announce(receiver, lease, edge_count, sink);
    uint64_t lost = __atomic_load_n(&lease->slot->lost_samples, __ATOMIC_RELAXED);
    if (lost <= lease->lost_samples) return;
    sink->lost(sink->context, lost - lease->lost_samples);
    lease->lost_samples = lost;
}
