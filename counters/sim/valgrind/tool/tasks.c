#include "counters/sim/valgrind/tool/tasks.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "counters/sim/valgrind/tool/machine.h"

static struct valgrind_header *header; /* NULL if the channel could not be opened */
static struct channel channel;
static const char *channel_path; /* in papitree's /proc/PID/fd; NULL once that has gone */
static uint32_t image;           /* this program's number in the run */
static struct task tasks[SIM_MAX_THREADS + 1]; /* Valgrind numbers threads from 1 */

void tasks_open(const char *path) {
    size_t size;
    header = machine_map_file(path, PROT_READ | PROT_WRITE, &size);
    if (header && size < sizeof *header) header = NULL;
    if (!header) return;
    channel = channel_at(header, size, valgrind_channel_shape);
    channel_path = VG_(strdup)("papitree.channel", path);
    image = __atomic_add_fetch(&header->images, 1, __ATOMIC_RELAXED);
}

struct shared_lines *tasks_shared_lines(void) {
    return header ? &header->shared_lines : NULL;
}

static uint32_t hash_of(uint64_t file) {
    return file * 0x9e3779b97f4a7c15 >> 32 | 1;
}

static struct used_file *entry_of(uint64_t file) {
    return &header->used_files[hash_of(file) >> (32 - SIM_FILE_BITS)];
}

bool tasks_file_is_used(uint64_t file) {
    return header && entry_of(file)->hash == hash_of(file) && entry_of(file)->first_image != image;
}

void tasks_use_file(uint64_t file) {
    if (header && entry_of(file)->hash != hash_of(file))
        *entry_of(file) = (struct used_file){hash_of(file), image};
}

void task_begin(ThreadId tid) {
    uint64_t ticket = machine_swap_thread_pointer(header ? SIM_MARK : 0);
    tasks[tid] = (struct task){0};
    if (header && ticket > SIM_MARK) sender_start(&tasks[tid].sender, channel, ticket);
    sender_publish(&tasks[tid].sender);
}

struct task *task_of(ThreadId tid) {
    return &tasks[tid];
}

void task_note_trouble(const struct task *task, enum sim_trouble trouble) {
    struct valgrind_slot *slot = (struct valgrind_slot *)task->sender.slot;
    if (sender_has_slot(&task->sender))
        __atomic_fetch_or(&slot->trouble, trouble, __ATOMIC_RELAXED);
}

/* A process that has changed its user or its root can't see papitree's descriptor either. It then
 * drops the samples for which there is no room. */
static bool wait_for_papitree(void *context) {
    (void)context;
    if (channel_path && KERNEL(faccessat, AT_FDCWD, (long)channel_path, F_OK) != 0)
        channel_path = NULL;
    if (channel_path) KERNEL(nanosleep, (long)&(struct vki_timespec){.tv_nsec = 1000 * 1000});
    return channel_path != NULL;
}

bool task_send(struct task *task, const struct message *message, const void *tail) {
    return sender_send(&task->sender, message, tail, wait_for_papitree, NULL);
}
