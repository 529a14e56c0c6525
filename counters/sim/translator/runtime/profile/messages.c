/* Writes samples and mappings to the thread's ring, which papitree empties on a timer. */
#include <sys/syscall.h>
#include <time.h>

#include "counters/sim/translator/runtime/runtime.h"

static void put(struct ring *ring, uint64_t position, const void *bytes, uint64_t size) {
    uint64_t at = position % RING_SIZE, first = size < RING_SIZE - at ? size : RING_SIZE - at;
    memcpy(ring->bytes + at, bytes, first);
    memcpy(ring->bytes, (const char *)bytes + first, size - first);
}

void send_message(struct thread *thread, const struct message *message, const void *tail) {
    struct ring *ring = thread->ring;
    if (!ring) {
        thread->slot->lost_samples += message->kind == MESSAGE_SAMPLE;
        return;
    }
    uint64_t written = ring->written, end = written + sizeof *message + message->tail_size;
    while (is_followed(thread) && end - LOAD_ACQUIRE(ring->taken) > RING_SIZE)
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000 * 1000});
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
