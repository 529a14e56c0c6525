#include "counters/sim/translator/exchange.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { MAX_RINGS = 2048, READ_ATTEMPTS = 1000 };

bool exchange_create(struct exchange_file *exchange, const struct run_settings *settings,
                     struct error *error) {
    size_t slots_size = sizeof(struct exchange) + MAX_SLOTS * sizeof(struct slot);
    size_t rings_size = settings->sampled_count >= 0 ? MAX_RINGS * sizeof(struct ring) : 0;
    size_t size = shared_file_fit(slots_size + rings_size + IMAGE_ALIGNMENT);
    if (!shared_file_create(&exchange->file, "papitree-exchange", size, OTHERS_WRITE, error))
        return false;
    exchange->shared = exchange->file.memory;
    exchange->rings_at = (uint32_t)MIN(slots_size, rings_size ? size / 4 : size);
    exchange->slot_count = (exchange->rings_at - sizeof(struct exchange)) / sizeof(struct slot);
    exchange->ring_count =
        (uint32_t)(MIN(rings_size, size - exchange->rings_at) / sizeof(struct ring));
    exchange->tids = xcalloc(exchange->slot_count, sizeof *exchange->tids);
    exchange->free_slots.numbers = xcalloc(exchange->slot_count, sizeof(uint32_t));
    exchange->free_rings.numbers = xcalloc(exchange->ring_count + 1, sizeof(uint32_t));
    return true;
}

void exchange_destroy(struct exchange_file *exchange) {
    shared_file_destroy(&exchange->file);
    free(exchange->tids);
    free(exchange->free_slots.numbers);
    free(exchange->free_rings.numbers);
}

static struct ring *first_ring(const struct exchange_file *exchange) {
    return (struct ring *)((char *)exchange->shared + exchange->rings_at);
}

static struct ring *take_ring(struct exchange_file *exchange) {
    struct free_list *list = &exchange->free_rings;
    if (!list->count && exchange->used_rings == exchange->ring_count) return NULL;
    struct ring *ring = first_ring(exchange) +
                        (list->count ? list->numbers[--list->count] : exchange->used_rings++);
    ring->written = ring->taken = 0;
    return ring;
}

bool exchange_lend(struct exchange_file *exchange, pid_t tid, struct lease *lease) {
    struct free_list *list = &exchange->free_slots;
    if (!list->count && exchange->used_count == exchange->slot_count) return false;
    uint32_t index = list->count ? list->numbers[--list->count] : exchange->used_count;
    if (index == exchange->used_count) STORE_RELEASE(exchange->used_count, index + 1);
    STORE_RELEASE(exchange->tids[index], tid);

    *lease = (struct lease){.ticket = ++exchange->last_serial << SLOT_BITS | index,
                            .slot = &exchange->shared->slots[index],
                            .ring = take_ring(exchange)};
    memset(lease->slot, 0, offsetof(struct slot, request));
    lease->slot->ticket = lease->ticket;
    if (lease->ring)
        lease->slot->ring_at = (uint32_t)((char *)lease->ring - (char *)exchange->shared);
    return true;
}

/* The service may still be answering a task that was killed while it waited. */
void exchange_take_back(struct exchange_file *exchange, const struct lease *lease) {
    STORE_RELEASE(lease->slot->ticket, 0);
    if (lease->let_go || LOAD_ACQUIRE(lease->slot->state) != REQUEST_IDLE) return;
    exchange->free_slots.numbers[exchange->free_slots.count++] = lease->ticket % MAX_SLOTS;
    if (lease->ring)
        exchange->free_rings.numbers[exchange->free_rings.count++] =
            (uint32_t)(lease->ring - first_ring(exchange));
}

void lease_let_go(struct lease *lease) {
    lease->let_go = true;
    STORE_RELEASE(lease->slot->ticket, 0);
}

void lease_read(struct lease *lease) {
    const struct slot *slot = lease->slot;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        uint64_t version = LOAD_ACQUIRE(slot->version), counts[SIM_COUNTS];
        for (int i = 0; i < SIM_COUNTS; i++) counts[i] = LOAD_ACQUIRE(slot->counts[version % 2][i]);
        if (LOAD_ACQUIRE(slot->version) != version) continue;
        for (int i = 0; i < SIM_COUNTS; i++) lease->counts[i] = MAX(lease->counts[i], counts[i]);
        return;
    }
}

/* ---- Messages ---- */

union tail {
    char path[MAX_MESSAGE_PATH + 1];
    uint64_t callers[MAX_CALLERS];
};

static void copy_out(const struct ring *ring, uint64_t position, void *bytes, size_t size) {
    size_t at = position % RING_SIZE, first = MIN(size, RING_SIZE - at);
    memcpy(bytes, ring->bytes + at, first);
    memcpy((char *)bytes + first, ring->bytes, size - first);
}

static void pass_mapping(const struct message *message, const char *path,
                         const struct sample_sink *sink) {
    struct mapping mapping = {message->mapping.start, message->mapping.end,
                              message->mapping.file_offset, *path ? path : "//anon",
                              message->mapping.inode};
    if (mapping.start >= mapping.end) return;
    if (message->kind == MESSAGE_CODE)
        sink->mapping(sink->context, &mapping);
    else if (sink->data_mapping)
        sink->data_mapping(sink->context, &mapping);
}

static void pass_sample(const struct message *message, const uint64_t *callers,
                        const struct run_settings *settings, const struct sample_sink *sink) {
    struct sample sample = {
        .weight = message->sample.weight,
        .ip = message->sample.ip,
        .callers = callers,
        .caller_count = MIN(message->tail_size / sizeof *callers, MAX_CALLERS),
    };
    if (settings->data) {
        sample.access = &message->sample.access;
        sample.place = message->sample.place <= PLACE_STACK ? message->sample.place : PLACE_UNKNOWN;
        sample.site = sample.place == PLACE_HEAP ? &message->sample.site : NULL;
    }
    sink->sample(sink->context, &sample);
}

void lease_drain(struct lease *lease, const struct run_settings *settings,
                 const struct sample_sink *sink) {
    uint64_t lost = LOAD_ACQUIRE(lease->slot->lost_samples);
    if (lost > lease->lost_samples) sink->lost(sink->context, lost - lease->lost_samples);
    lease->lost_samples = MAX(lost, lease->lost_samples);
    if (!lease->ring) return;

    uint64_t written = LOAD_ACQUIRE(lease->ring->written);
    struct message message;
    union tail tail;
    while (written - lease->taken >= sizeof message && written - lease->taken <= RING_SIZE) {
        copy_out(lease->ring, lease->taken, &message, sizeof message);
        if (message.tail_size > MAX_MESSAGE_PATH) break;
        copy_out(lease->ring, lease->taken + sizeof message, &tail, message.tail_size);
        tail.path[message.tail_size] = '\0';
        lease->taken += sizeof message + message.tail_size;
        if (message.kind == MESSAGE_SAMPLE)
            pass_sample(&message, tail.callers, settings, sink);
        else if (message.kind != MESSAGE_SITE)
            pass_mapping(&message, tail.path, sink);
        else if (sink->site_totals)
            sink->site_totals(sink->context, &message.site);
    }
    lease->taken = written;
    STORE_RELEASE(lease->ring->taken, written);
}
