#include "counters/sim/valgrind/shared_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

/* Only what is touched costs memory. */
static const size_t counts_size = sizeof(struct sim_shared) + (size_t)SIM_MAX_RINGS * SIM_RING_SIZE;
static const size_t translations_size = (size_t)2 << 30;

/* Even an anonymous file must keep within `ulimit -f`. */
static size_t within_file_limit(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size ? limit.rlim_cur : size;
}

/* Sealed, because a task that truncated it would give the others SIGBUS. */
static int create_file(const char *name, size_t size) {
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return -1;
    if (ftruncate(fd, (off_t)size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return fd;
    close(fd);
    return -1;
}

bool shared_memory_open(struct shared_memory *memory, struct error *error) {
    *memory = (struct shared_memory){
        .fd = -1, .translations_fd = -1, .size = within_file_limit(counts_size)};
    if (memory->size < sizeof(struct sim_shared) + SIM_RING_SIZE) {
        error_set(error, EFBIG, "the file size limit leaves the simulator no shared memory");
        return error_remedy(error, "raise `ulimit -f` to 16 MiB or more");
    }
    memory->ring_count = (memory->size - sizeof(struct sim_shared)) / SIM_RING_SIZE;
    memory->fd = create_file("papitree-counts", memory->size);
    memory->translations_fd =
        create_file("papitree-translations", within_file_limit(translations_size));
    void *shared = MAP_FAILED;
    if (memory->fd >= 0 && memory->translations_fd >= 0)
        shared = mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED, memory->fd, 0);
    if (shared == MAP_FAILED) {
        error_set(error, errno, "cannot make the simulator's shared memory: %s", strerror(errno));
        shared_memory_close(memory);
        return false;
    }
    madvise(shared, memory->size, MADV_DONTDUMP);
    memory->shared = shared;
    memory->free_slots = xcalloc(SIM_SLOTS, sizeof *memory->free_slots);
    return true;
}

void shared_memory_close(struct shared_memory *memory) {
    if (memory->shared) munmap(memory->shared, memory->size);
    if (memory->fd >= 0) close(memory->fd);
    if (memory->translations_fd >= 0) close(memory->translations_fd);
    free(memory->free_slots);
}

static struct sim_slot *slot_of(const struct shared_memory *memory,
                                const struct slot_lease *lease) {
    return &memory->shared->slots[lease->ticket % SIM_SLOTS];
}

bool slot_acquire(struct shared_memory *memory, struct slot_lease *lease) {
    if (memory->free_count == 0 && memory->used_count == SIM_SLOTS) return false;
    uint32_t index =
        memory->free_count ? memory->free_slots[--memory->free_count] : memory->used_count++;
    /* ptrace refuses an FS base that is no user address. A ticket is also always above SIM_MARK. */
    memory->last_serial = memory->last_serial % INT32_MAX + 1;
    *lease = (struct slot_lease){.ticket = (memory->last_serial << SIM_SLOT_BITS) | index};
    *slot_of(memory, lease) = (struct sim_slot){.ticket = lease->ticket};
    return true;
}

void slot_release(struct shared_memory *memory, const struct slot_lease *lease) {
    __atomic_store_n(&slot_of(memory, lease)->ticket, 0, __ATOMIC_RELEASE);
    memory->free_slots[memory->free_count++] = lease->ticket % SIM_SLOTS;
    /* The task may have been killed between claiming a ring and noting which. */
    for (size_t i = 0; i < memory->ring_count; i++) {
        struct sim_ring *ring = &memory->shared->rings[i];
        if (__atomic_load_n(&ring->owner, __ATOMIC_RELAXED) != lease->ticket) continue;
        ring->written = ring->taken = 0;
        __atomic_store_n(&ring->owner, 0, __ATOMIC_RELEASE);
    }
}

unsigned slot_read(const struct shared_memory *memory, struct slot_lease *lease) {
    enum { TRIES = 100 };
    const struct sim_slot *slot = slot_of(memory, lease);
    for (int try = 0; try < TRIES; try++) {
        uint64_t counts[SIM_COUNTS], version = __atomic_load_n(&slot->version, __ATOMIC_ACQUIRE);
        for (int i = 0; i < SIM_COUNTS; i++)
            counts[i] = __atomic_load_n(&slot->counts[version % 2][i], __ATOMIC_ACQUIRE);
        if (version != __atomic_load_n(&slot->version, __ATOMIC_RELAXED)) continue;
        for (int i = 0; i < SIM_COUNTS; i++)
            if (counts[i] > lease->counts[i]) lease->counts[i] = counts[i];
        lease->started |= version != 0;
        break;
    }
    return __atomic_load_n(&slot->trouble, __ATOMIC_RELAXED);
}

static void copy_from_ring(void *to, const char *ring_bytes, uint64_t position, size_t size) {
    size_t start = position % SIM_RING_SIZE;
    size_t first = size < SIM_RING_SIZE - start ? size : SIM_RING_SIZE - start;
    memcpy(to, ring_bytes + start, first);
    memcpy((char *)to + first, ring_bytes, size - first);
}

static void deliver(const struct sim_message *message, const char *tail,
                    const struct sample_sink *sink) {
    if (message->kind == SIM_MESSAGE_MAPPING) {
        struct mapping mapping = {.start = message->mapping.start,
                                  .end = message->mapping.end,
                                  .file_offset = message->mapping.file_offset,
                                  .inode = message->mapping.inode,
                                  .path = tail};
        sink->mapping(sink->context, &mapping);
        return;
    }
    struct sample sample = {.ip = message->sample.ip,
                            .access_ip = message->sample.access_ip,
                            .weight = message->sample.weight,
                            .stack_address = message->sample.stack_address,
                            .stack = tail,
                            .stack_size = message->tail_size};
    memcpy(sample.registers, message->sample.registers, sizeof sample.registers);
    (message->kind == SIM_MESSAGE_CRASH ? sink->crash : sink->sample)(sink->context, &sample);
}

static void drain_ring(struct sim_ring *ring, const char *bytes, const struct sample_sink *sink) {
    uint64_t written = __atomic_load_n(&ring->written, __ATOMIC_ACQUIRE), taken = ring->taken;
    if (written == taken) return;
    char *tail = xrealloc(NULL, SIM_CRASH_STACK + 1, 1);
    struct sim_message message;
    while (written - taken >= sizeof message && written - taken <= SIM_RING_SIZE) {
        copy_from_ring(&message, bytes, taken, sizeof message);
        if (message.tail_size > SIM_CRASH_STACK) break;
        copy_from_ring(tail, bytes, taken + sizeof message, message.tail_size);
        tail[message.tail_size] = '\0';
        taken += sizeof message + message.tail_size;
        __atomic_store_n(&ring->taken, taken, __ATOMIC_RELEASE);
        deliver(&message, tail, sink);
    }
    __atomic_store_n(&ring->taken, written, __ATOMIC_RELEASE);
    free(tail);
}

void slot_drain(struct shared_memory *memory, struct slot_lease *lease,
                const struct sample_sink *sink) {
    const struct sim_slot *slot = slot_of(memory, lease);
    uint32_t ring = __atomic_load_n(&slot->ring, __ATOMIC_ACQUIRE) - 1;
    if (ring < memory->ring_count)
        drain_ring(&memory->shared->rings[ring], memory->shared->ring_bytes[ring], sink);
    uint64_t lost = __atomic_load_n(&slot->lost_samples, __ATOMIC_RELAXED);
    if (lost <= lease->lost_samples) return;
    sink->lost(sink->context, lost - lease->lost_samples);
    lease->lost_samples = lost;
}
