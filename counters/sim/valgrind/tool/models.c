#include "counters/sim/valgrind/tool/models.h"

#include <sys/mman.h>

#include "counters/sim/channel/task/call_effects.h"
#include "counters/sim/valgrind/tool/tasks.h"

enum { MAIN_THREAD = 1 };

static struct model_config config;
static bool huge_pages_always;
static struct model_process *process;
static struct model_thread *threads[SIM_MAX_THREADS + 1];
static ThreadId last_thread;

/* The kernel puts it far above all that Valgrind hands out, so the program's addresses don't depend
 * on it. Little of it is touched, and huge pages would have to be zeroed whole. */
static void *map_zeroes(size_t size) {
    long address = KERNEL(mmap, 0, (long)size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    tl_assert(address > 0);
    KERNEL(madvise, address, (long)size, MADV_NOHUGEPAGE);
    return (void *)address;
}

struct model_thread *models_of(ThreadId tid) {
    if (threads[tid]) return threads[tid];
    if (tid > last_thread) last_thread = tid;
    return threads[tid] = model_thread_init(map_zeroes(model_thread_size(&config)), process);
}

void models_end_thread(ThreadId tid) {
    if (!threads[tid]) return;
    model_thread_exit(threads[tid]);
    KERNEL(munmap, (long)threads[tid], (long)model_thread_size(&config));
    threads[tid] = NULL;
}

static void on_fork(ThreadId child) {
    for (ThreadId tid = MAIN_THREAD; tid <= last_thread; tid++)
        if (tid != child) models_end_thread(tid);
    model_forked(models_of(child));
}

enum model_kind models_kind(void) {
    return config.kind;
}

/* Whether another program of the run has mapped code from the segment's file. */
static bool note_file(const NSegment *segment) {
    if (!segment || segment->kind != SkFileC) return false;
    uint64_t file = segment->dev << 32 ^ segment->ino;
    bool was_used = tasks_file_is_used(file);
    if (segment->hasX) tasks_use_file(file);
    return was_used;
}

/* Valgrind itself has mapped the program and its loader. */
static void on_first_mapping(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                             ULong debug_info) {
    (void)readable, (void)writable, (void)executable, (void)debug_info;
    const NSegment *segment = VG_(am_find_nsegment)(start);
    if (!segment || segment->kind != SkFileC) return;
    struct memory_change change = {.event = note_file(segment) ? MEMORY_MAPPED_USED_FILE
                                                               : MEMORY_MAPPED_FILE,
                                   .start = start,
                                   .size = size};
    model_change_memory(models_of(MAIN_THREAD), &change);
}

void models_after_call(ThreadId tid, const struct call *made) {
    struct finished_call call = {.number = made->number,
                                 .result = machine_guest_result(tid),
                                 .always_huge = huge_pages_always};
    for (int i = 0; i < CALL_ARGUMENTS; i++) call.arguments[i] = made->arguments[i];
    const NSegment *segment = call_maps_file(&call) || call_attaches_segment(&call)
                                  ? VG_(am_find_nsegment)(call.result)
                                  : NULL;
    call.file_was_used = note_file(segment);
    if (segment) {
        call.file = call_file_number(segment->mode, segment->dev, segment->ino);
        call.segment_size = segment->end + 1 - segment->start;
    }
    struct memory_change changes[MAX_CALL_EFFECTS];
    for (size_t i = 0, count = call_effects(&call, changes); i < count; i++)
        model_change_memory(models_of(tid), &changes[i]);
}

void models_init(const struct model_config *chosen, bool always_huge, Addr first_stack_pointer) {
    huge_pages_always = always_huge;
    config = *chosen;
    process =
        model_process_init(map_zeroes(model_process_size(&config)), &config, first_stack_pointer);
    model_share_lines(process, tasks_shared_lines());
    VG_(atfork)(NULL, NULL, on_fork);
    VG_(track_new_mem_startup)(on_first_mapping);
}
