#include <asm/prctl.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/signals/signals.h"
#include "counters/sim/translator/runtime/start/start.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum { FLAGS_AT_EXEC = 0x202 };

/* Without MADV_DONTDUMP a core file would hold all of it, and writing that would fill the memfd. */
static uint64_t map_shared(struct boot *boot, enum boot_file file, uint64_t address, uint64_t size,
                           int protection) {
    long fd = boot->receives ? boot->rights.fds[file]
                             : KERNEL(SYS_open, boot->paths[file],
                                      (protection & PROT_WRITE ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    uint64_t start = KERNEL(SYS_mmap, address, size, protection, MAP_SHARED | MAP_FIXED, fd);
    KERNEL(SYS_close, fd);
    boot->rights.fds[file] = -1;
    if (is_error(start)) return 0;
    KERNEL(SYS_madvise, start, size, MADV_DONTDUMP);
    return start;
}

struct process *start_process(struct boot *boot, uint64_t reservation) {
    uint64_t image = round_up(reservation, IMAGE_ALIGNMENT);
    struct process *process = (struct process *)(image + IMAGE_PROCESS);
    if (KERNEL(SYS_mprotect, process, IMAGE_RUNTIME, PROT_READ | PROT_WRITE) != 0) return NULL;
    process->reservation = reservation;
    process->reservation_size = boot->reservation_size;
    process->cache_size = boot->cache_size;
    process->exchange_size = boot->exchange_size;
    process->first_sp = boot->stack;
    memcpy(process->name, boot->name, sizeof process->name);

    process->cache = (const struct cache_header *)map_shared(
        boot, BOOT_CACHE, image + IMAGE_CACHE, boot->cache_size, PROT_READ | PROT_EXEC);
    if (!process->cache) return NULL;
    process->settings = process->cache->settings;
    process->code.retirements = process->cache->retirements;
    process->exchange =
        (struct exchange *)map_shared(boot, BOOT_EXCHANGE, image + IMAGE_CACHE + boot->cache_size,
                                      boot->exchange_size, PROT_READ | PROT_WRITE);
    if (!process->exchange) return NULL;
    profile_reserve(process);
    return counting_map(process) ? process : NULL;
}

void abandon_process(struct process *process) {
    threads_unmap_unused(process);
    threads_unmap_used(process);
    counting_unmap(process);
}

struct thread *runtime_map(struct boot *boot, uint64_t reservation) {
    struct process *process = start_process(boot, reservation);
    if (!process) return NULL;
    struct thread *thread = thread_create(process);
    if (thread && thread_settle(thread)) return thread;
    KERNEL(SYS_arch_prctl, ARCH_SET_GS, 0);
    abandon_process(process);
    return NULL;
}

void runtime_start(struct thread *thread, const struct boot *boot) {
    /* Dropping the private copy of the vDSO's page brings back the kernel's. */
    KERNEL(SYS_madvise, boot->stub_address & -PAGE_BYTES, PAGE_BYTES, MADV_DONTNEED);
    thread->life.phase = PHASE_RUNNING;
    thread->registers[RSP] = boot->stack;
    thread->flags = FLAGS_AT_EXEC;
    thread->rip = boot->entry;
    thread->process->joining.is_whole = true;
    signals_start(thread);
    lookup_start(thread);
    heap_create(thread->process);
    counting_start_process(thread);
    counting_start_thread(thread, boot->ticket);
    counting_count_exec(thread);
    for (uint64_t i = 0; i < boot->region_count; i++) code_add_at_exec(thread, &boot->regions[i]);
}
