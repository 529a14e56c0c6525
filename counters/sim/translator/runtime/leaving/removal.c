/* Takes the simulator's memory out of a process. */
#include <sys/mman.h>

#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/leaving/leaving.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/threads/threads.h"

void unmap_simulator(struct process *process) {
    uint64_t image = (uintptr_t)process - IMAGE_PROCESS, cache = image + IMAGE_CACHE;
    KERNEL(SYS_munmap, cache, process->reservation + process->reservation_size - cache);
    if (image > process->reservation)
        KERNEL(SYS_munmap, process->reservation, image - process->reservation);
    counting_unmap(process);
    heap_destroy(process);
    threads_unmap_unused(process);
    /* These addresses stay ours, so that one munmap can take the rest. */
    uint64_t tables = round_up((uintptr_t)&process->code, PAGE_BYTES);
    KERNEL(SYS_mmap, tables, image + IMAGE_RUNTIME - tables, PROT_NONE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    process->leaving.unmapped = true;
}

/* papitree can see that no thread of this process is in our code. It can't see another process
 * that shares the memory, or a handler that will return to jump_to_call_site. */
static bool may_be_in_use(const struct process *process, const struct thread *thread, int pid) {
    if (thread->calls.exited || thread_has_ended(thread)) return false;
    /* Once all have left, another pid only means that we are the child of a native fork. */
    bool is_foreign = !process->leaving.unmapped && thread->life.pid && thread->life.pid != pid;
    return thread->calls.is_process || is_foreign || thread->scratch[0];
}

uint64_t remove_simulator(struct process *process) {
    int pid = (int)KERNEL(SYS_getpid);
    if (process->leaving.overlapped) return 0;
    struct thread *thread;
    for (uint32_t number = 0; (thread = threads_next(process, &number));)
        if (may_be_in_use(process, thread, pid)) return 0;
    if (!process->leaving.unmapped) unmap_simulator(process);
    threads_unmap_used(process);
    return IMAGE_CACHE - IMAGE_PROCESS;
}
