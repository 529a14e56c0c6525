/* Sets up a new program, before its first instruction. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/runtime.h"

enum { FLAGS_AT_EXEC = 0x202 };

/* A core file would otherwise hold all of it, and writing that would fill the memfd. */
static uint64_t map_shared(const char *path, uint64_t address, uint64_t size, int protection) {
    long fd = KERNEL(SYS_open, path, protection & PROT_WRITE ? O_RDWR : O_RDONLY);
    uint64_t start =
        KERNEL(SYS_mmap, address, size, protection, MAP_SHARED | (address ? MAP_FIXED : 0), fd);
    KERNEL(SYS_close, fd);
    if (is_error(start)) return 0;
    KERNEL(SYS_madvise, start, size, MADV_DONTDUMP);
    return start;
}

static struct thread *map_private(struct process *process) {
    const struct model_config *config = &process->settings.model;
    process->model_size = model_process_size(config);
    process->model = map_memory(process, process->model_size);
    if (!process->model) return NULL;
    struct thread *thread = thread_create(process);
    if (!thread) KERNEL(SYS_munmap, process->model, process->model_size);
    return thread;
}

struct thread *runtime_map(const struct boot *boot, uint64_t reservation) {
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
        boot->cache_path, image + IMAGE_CACHE, boot->cache_size, PROT_READ | PROT_EXEC);
    if (!process->cache) return NULL;
    process->settings = process->cache->settings;
    process->retirements = process->cache->retirements;
    process->exchange =
        (struct exchange *)map_shared(boot->exchange_path, image + IMAGE_CACHE + boot->cache_size,
                                      boot->exchange_size, PROT_READ | PROT_WRITE);
    return process->exchange ? map_private(process) : NULL;
}

static void start_model(struct thread *thread, const struct boot *boot) {
    struct process *process = thread->process;
    model_enter(thread);
    process->model = model_process_init(process->model, &process->settings.model, boot->stack);
    thread->model = model_thread_init(thread_model_memory(thread), process->model);
    for (const struct code_region *code = boot->regions; code < boot->regions + boot->region_count;
         code++) {
        uint32_t place = module_index_start(&code->file);
        bool used = cache_next_module(process->cache, &code->file, &place);
        if (code->from_file)
            model_memory_event(thread->model, used ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE,
                               code->file_start, code->file_end - code->file_start);
    }
    model_leave(thread);
    process->model_is_shared = model_needs_lock(&process->settings.model);
}

void runtime_start(struct thread *thread, const struct boot *boot) {
    struct process *process = thread->process;
    /* Dropping the private copy of the vDSO's page brings back the kernel's. */
    KERNEL(SYS_madvise, boot->stub_address & -PAGE_BYTES, PAGE_BYTES, MADV_DONTNEED);
    process->threads = thread;
    thread->group = &thread->own_group;
    thread->registers[RSP] = boot->stack;
    thread->flags = FLAGS_AT_EXEC;
    thread->rip = boot->entry;
    thread_settle(thread);
    start_model(thread, boot);
    if (process->settings.data) process->heap = heap_create(process);
    for (uint64_t i = 0; i < boot->region_count; i++)
        regions_add(thread, &boot->regions[i], boot->regions[i].start);
    thread_take_slot(thread, boot->ticket);
}
