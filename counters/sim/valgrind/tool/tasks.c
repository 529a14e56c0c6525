#include "counters/sim/valgrind/tool/tasks.h"

#include <sys/mman.h>

#include "counters/sim/valgrind/tool/machine.h"

static struct sim_shared *shared;
static size_t ring_count;
static uint32_t image;                         /* this program's number in the run */
static struct task tasks[SIM_MAX_THREADS + 1]; /* Valgrind numbers threads from 1 */

void tasks_open(const char *shared_path) {
    size_t size;
    shared = machine_map_file(shared_path, PROT_READ | PROT_WRITE, &size);
    if (shared && size < sizeof *shared) shared = NULL;
    if (!shared) return;
    ring_count = (size - sizeof *shared) / SIM_RING_SIZE;
    image = __atomic_add_fetch(&shared->images, 1, __ATOMIC_RELAXED);
}

static uint32_t hash_of(uint64_t file) {
    return file * 0x9e3779b97f4a7c15 >> 32 | 1;
}

static struct sim_used_file *entry_of(uint64_t file) {
    return &shared->used_files[hash_of(file) >> (32 - SIM_FILE_BITS)];
}

bool tasks_file_is_used(uint64_t file) {
    return shared && entry_of(file)->hash == hash_of(file) && entry_of(file)->first_image != image;
}

void tasks_use_file(uint64_t file) {
    if (shared && entry_of(file)->hash != hash_of(file))
        *entry_of(file) = (struct sim_used_file){hash_of(file), image};
}

void task_begin(ThreadId tid) {
    uint64_t ticket = machine_swap_thread_pointer(shared ? SIM_MARK : 0);
    tasks[tid] = (struct task){.ticket = shared && ticket != SIM_MARK ? ticket : 0};
    task_publish(&tasks[tid]);
}

struct task *task_of(ThreadId tid) {
    return &tasks[tid];
}

/* NULL once papitree has taken the slot back. */
static struct sim_slot *slot_of(const struct task *task) {
    if (!task->ticket) return NULL;
    struct sim_slot *slot = &shared->slots[task->ticket % SIM_SLOTS];
    return __atomic_load_n(&slot->ticket, __ATOMIC_ACQUIRE) == task->ticket ? slot : NULL;
}

void task_publish(const struct task *task) {
    struct sim_slot *slot = slot_of(task);
    if (!slot) return;
    uint64_t version = slot->version + 1;
    for (int i = 0; i < SIM_COUNTS; i++)
        __atomic_store_n(&slot->counts[version % 2][i], task->counts[i], __ATOMIC_RELEASE);
    __atomic_store_n(&slot->version, version, __ATOMIC_RELEASE);
}

void task_note_trouble(const struct task *task, enum sim_trouble trouble) {
    struct sim_slot *slot = slot_of(task);
    if (slot) __atomic_fetch_or(&slot->trouble, trouble, __ATOMIC_RELAXED);
}

void task_note_lost_sample(const struct task *task) {
    struct sim_slot *slot = slot_of(task);
    if (slot) __atomic_fetch_add(&slot->lost_samples, 1, __ATOMIC_RELAXED);
}

static bool claim_ring(struct task *task, struct sim_slot *slot) {
    for (uint32_t i = 0; i < ring_count && i < SIM_MAX_RINGS && !task->ring; i++) {
        uint64_t nobody = 0;
        if (__atomic_compare_exchange_n(&shared->rings[i].owner, &nobody, task->ticket, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            __atomic_store_n(&slot->ring, task->ring = i + 1, __ATOMIC_RELEASE);
    }
    return task->ring != 0;
}

static void copy_to_ring(char *ring_bytes, uint64_t position, const void *from, size_t size) {
    size_t start = position % SIM_RING_SIZE, first = VG_MIN(size, SIM_RING_SIZE - start);
    VG_(memcpy)(ring_bytes + start, from, first);
    VG_(memcpy)(ring_bytes, (const char *)from + first, size - first);
}

bool task_send(struct task *task, const struct sim_message *message, const void *tail,
               size_t reserve) {
    struct sim_slot *slot = slot_of(task);
    if (!slot || !claim_ring(task, slot)) return false;
    struct sim_ring *ring = &shared->rings[task->ring - 1];
    uint64_t start = ring->written, end = start + sizeof *message + message->tail_size;
    if (end + reserve - __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE) > SIM_RING_SIZE)
        return false;
    char *bytes = shared->ring_bytes[task->ring - 1];
    copy_to_ring(bytes, start, message, sizeof *message);
    copy_to_ring(bytes, start + sizeof *message, tail, message->tail_size);
    __atomic_store_n(&ring->written, end, __ATOMIC_RELEASE);
    return true;
}
