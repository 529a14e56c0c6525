#include "counters/sim/valgrind/tool/models.h"

#include <sys/mman.h>

#include "counters/sim/valgrind/tool/tasks.h"

enum { MAIN_THREAD = 1 };

static struct model_config config;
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

static void note(enum model_memory_event event, Addr start, SizeT size) {
    ThreadId tid = VG_(get_running_tid)();
    model_memory_event(models_of(tid == VG_INVALID_THREADID ? MAIN_THREAD : tid), event, start,
                       size);
}

void models_note_mapping(Addr start, SizeT size) {
    const NSegment *segment = VG_(am_find_nsegment)(start);
    if (!segment || segment->kind != SkFileC) {
        note(MEMORY_MAPPED_ZEROES, start, size);
        return;
    }
    uint64_t file = segment->dev << 32 ^ segment->ino;
    note(tasks_file_is_used(file) ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE, start, size);
    if (segment->hasX) tasks_use_file(file);
}

static void on_first_mapping(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                             ULong debug_info) {
    (void)readable, (void)writable, (void)executable, (void)debug_info;
    models_note_mapping(start, size);
}

static void on_kernel_write(CorePart part, ThreadId tid, Addr start, SizeT size) {
    if (part == Vg_CoreSysCall) model_memory_event(models_of(tid), MEMORY_FILLED, start, size);
}

void models_after_call(ThreadId tid, const struct call *call) {
    long result = machine_guest_result(tid);
    if (call->number == SYS_mmap && (call->arguments[3] & MAP_HUGETLB) && result > 0)
        note(MEMORY_HUGE_PAGES, result, call->arguments[1]);
    if (call->number == SYS_madvise && call->arguments[2] == MADV_HUGEPAGE && result == 0)
        note(MEMORY_HUGE_PAGES, call->arguments[0], call->arguments[1]);
}

void models_init(const struct model_config *chosen, Addr first_stack_pointer) {
    config = *chosen;
    process =
        model_process_init(map_zeroes(model_process_size(&config)), &config, first_stack_pointer);
    VG_(atfork)(NULL, NULL, on_fork);
    VG_(track_new_mem_startup)(on_first_mapping);
    VG_(track_post_mem_write)(on_kernel_write);
}
