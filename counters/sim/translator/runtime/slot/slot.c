#include <linux/futex.h>

#include "counters/sim/translator/runtime/kernel/kernel.h"
#include "counters/sim/translator/runtime/slot/slot.h"

void slot_take(struct thread *thread, uint64_t ticket) {
    const struct process *process = thread->process;
    struct slot *slot = &process->exchange->slots[ticket % MAX_SLOTS];
    sender_start(
        &thread->slot.sender,
        channel_at(process->exchange, process->exchange_size, exchange_shape(&process->settings)),
        ticket);
    thread->slot.shared = slot;
    memcpy(slot->name, process->name, sizeof slot->name);
    STORE_RELEASE(slot->thread, (uintptr_t)thread);
}

bool is_followed(const struct thread *thread) {
    return (LOAD_ACQUIRE(thread->process->cache->service_tid) & FUTEX_TID_MASK) &&
           sender_has_slot(&thread->slot.sender);
}

void slot_mark_native(const struct thread *thread, enum native_reason reason) {
    struct slot *slot = LOAD_ACQUIRE(thread->slot.shared);
    if (slot && LOAD_ACQUIRE(slot->channel.ticket) == thread->slot.sender.ticket)
        STORE_RELEASE(slot->native_reason, reason);
}

static bool wait_for_papitree(void *thread) {
    sleep_microseconds(1000);
    return is_followed(thread);
}

void send_message(struct thread *thread, const struct message *message, const void *tail) {
    sender_send(&thread->slot.sender, message, tail, wait_for_papitree, thread);
}

static long read_descriptor_path(unsigned fd, char *path) {
    char link[32] = "/proc/thread-self/fd/", *end = link + sizeof "/proc/thread-self/fd";
    for (unsigned rest = fd / 10; rest; rest /= 10) end++;
    do *end-- = (char)('0' + fd % 10);
    while (fd /= 10);
    return KERNEL(SYS_readlink, link, path, MAX_MESSAGE_PATH - 1);
}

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
        .mapping = {code->start, code->end, code->file_offset, code->file.inode, code->file.device,
                    thread->profile.functions.graph.edge_count},
    };
    send_message(thread, &message, path);
}
