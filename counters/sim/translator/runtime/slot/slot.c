#include <linux/futex.h>

#include "counters/sim/translator/runtime/kernel/kernel.h"
#include "counters/sim/translator/runtime/slot/slot.h"

void slot_take(struct thread *thread, uint64_t ticket) {
    struct exchange *exchange = thread->process->exchange;
    struct slot *slot = &exchange->slots[ticket % MAX_SLOTS];
    uint64_t ring_at = slot->ring_at;
    bool has_ring = ring_at && ring_at + sizeof(struct ring) <= thread->process->exchange_size;
    thread->slot.ticket = ticket;
    thread->slot.shared = slot;
    thread->slot.ring = has_ring ? (struct ring *)((char *)exchange + ring_at) : NULL;
    memcpy(slot->name, thread->process->name, sizeof slot->name);
    STORE_RELEASE(slot->thread, (uintptr_t)thread);
}

bool is_followed(const struct thread *thread) {
    return (LOAD_ACQUIRE(thread->process->cache->service_tid) & FUTEX_TID_MASK) &&
           LOAD_ACQUIRE(thread->slot.shared->ticket) == thread->slot.ticket;
}

void slot_publish(struct thread *thread, const uint64_t *counts) {
    struct slot *slot = thread->slot.shared;
    uint64_t version = slot->version + 1;
    for (int i = 0; i < SIM_COUNTS; i++) STORE_RELEASE(slot->counts[version % 2][i], counts[i]);
    STORE_RELEASE(slot->version, version);
}

void slot_mark_native(const struct thread *thread, enum native_reason reason) {
    struct slot *slot = LOAD_ACQUIRE(thread->slot.shared);
    if (slot && LOAD_ACQUIRE(slot->ticket) == thread->slot.ticket)
        STORE_RELEASE(slot->native_reason, reason);
}

/* ---- Messages, in a ring that papitree empties on a timer ---- */

static void put(struct ring *ring, uint64_t position, const void *bytes, uint64_t size) {
    uint64_t at = position % RING_SIZE, first = size < RING_SIZE - at ? size : RING_SIZE - at;
    memcpy(ring->bytes + at, bytes, first);
    memcpy(ring->bytes, (const char *)bytes + first, size - first);
}

void send_message(struct thread *thread, const struct message *message, const void *tail) {
    struct ring *ring = thread->slot.ring;
    if (!ring) {
        thread->slot.shared->lost_samples += message->kind == MESSAGE_SAMPLE;
        return;
    }
    uint64_t written = ring->written, end = written + sizeof *message + message->tail_size;
    while (is_followed(thread) && end - LOAD_ACQUIRE(ring->taken) > RING_SIZE)
        sleep_microseconds(1000);
    if (!is_followed(thread)) return;
    put(ring, written, message, sizeof *message);
    put(ring, written + sizeof *message, tail, message->tail_size);
    STORE_RELEASE(ring->written, end);
}

static long read_descriptor_path(unsigned fd, char *path) {
    char link[32] = "/proc/thread-self/fd/", *end = link + sizeof "/proc/thread-self/fd";
    for (unsigned rest = fd / 10; rest; rest /= 10) end++;
    do *end-- = (char)('0' + fd % 10);
    while (fd /= 10);
    return KERNEL(SYS_readlink, link, path, MAX_MESSAGE_PATH - 1);
}

/* An empty path stands for anonymous memory. */
void send_mapping(struct thread *thread, enum message_kind kind, const struct code_region *code,
                  int fd) {
    const struct run_settings *settings = &thread->process->settings;
    if (kind == MESSAGE_CODE ? settings->sampled_count < 0 : !settings->data) return;
    char path[MAX_MESSAGE_PATH];
    long length = fd < 0 ? 0 : read_descriptor_path((unsigned)fd, path);
    if (length < 0) length = 0;
    path[length] = '\0';
    struct message message = {
        .kind = kind,
        .tail_size = (uint32_t)length + 1,
        .mapping = {code->start, code->end, code->file_offset, code->file.inode},
    };
    send_message(thread, &message, path);
}
