/* The memory of a process's and a thread's model, and the events in their lives. */
#include "counters/sim/model/outer.h"

enum { PAGE_SIZE = 1 << PAGE_BITS, STACK_UNIT_BITS = 16 };

/* The kernel maps nothing else within 128 MiB below the top of the stack, of which arguments and
 * the environment take 6 MiB at most. */
enum { STACK_BELOW = 120 << 20, STACK_ABOVE = 7 << 20 };

static const struct sim_level second_tlb = {SECOND_TLB_SETS, SECOND_TLB_WAYS};

static size_t whole_pages(size_t size) {
    return (size + PAGE_SIZE - 1) / PAGE_SIZE * PAGE_SIZE;
}

static size_t core_caches_size(const struct model_config *config) {
    return cache_size(config->levels[1]) + cache_size(config->levels[0]);
}

static void core_caches_init(struct core_caches *caches, char *memory,
                             const struct model_config *config) {
    caches->l2 = cache_at(memory, config->levels[1]);
    caches->l1 = cache_at(memory + cache_size(config->levels[1]), config->levels[0]);
}

size_t model_process_size(const struct model_config *config) {
    return whole_pages(sizeof(struct model_process)) + cache_size(config->levels[2]) +
           (config->kind == MODEL_LRU ? core_caches_size(config) : 0);
}

size_t model_thread_size(const struct model_config *config) {
    return whole_pages(sizeof(struct model_thread)) +
           (config->kind == MODEL_CPU ? cache_size(second_tlb) + core_caches_size(config) : 0);
}

struct model_process *model_process_init(void *memory, const struct model_config *config,
                                         uint64_t first_stack_pointer) {
    struct model_process *process = memory;
    char *tags = (char *)memory + whole_pages(sizeof *process);
    process->config = *config;
    process->llc = cache_at(tags, config->levels[2]);
    if (config->kind == MODEL_LRU) {
        core_caches_init(&process->lru_caches, tags + cache_size(config->levels[2]), config);
        return process;
    }
    pages_init(&process->pages, config->levels[2]);
    process->stack =
        (struct stack_move){.first = (first_stack_pointer - STACK_BELOW) >> STACK_UNIT_BITS,
                            .span = (STACK_BELOW + STACK_ABOVE) >> STACK_UNIT_BITS,
                            .shift = first_stack_pointer % PAGE_SIZE};
    return process;
}

struct model_thread *model_thread_init(void *memory, struct model_process *process) {
    struct model_thread *thread = memory;
    thread->process = process;
    thread->caches = &process->lru_caches;
    if (process->config.kind == MODEL_LRU) return thread;

    char *tags = (char *)memory + whole_pages(sizeof *thread);
    thread->second_tlb = cache_at(tags, second_tlb);
    thread->caches = &thread->own_caches;
    core_caches_init(thread->caches, tags + cache_size(second_tlb), &process->config);
    thread->batch.stack = process->stack;
    thread->batch.plays_prefetches = true;
    thread->instructions = OVERLAP_WINDOW; /* so that its first miss overlaps with none */
    thread->sharer.shared = &process->shared;
    thread->sharer.id = __atomic_add_fetch(&process->threads_made, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&process->threads_alive, 1, __ATOMIC_RELAXED);
    return thread;
}

void model_thread_waits(struct model_thread *thread) {
    if (thread->process->threads_alive > 1) sharing_pause(&thread->sharer);
}

void model_thread_exit(struct model_thread *thread) {
    if (thread->process->config.kind == MODEL_LRU) return;
    model_thread_waits(thread);
    __atomic_sub_fetch(&thread->process->threads_alive, 1, __ATOMIC_RELAXED);
}

void model_forked(struct model_thread *thread) {
    if (thread->process->threads_alive > 1) thread->process->threads_alive = 1;
}

bool model_needs_lock(const struct model_config *config) {
    return config->kind == MODEL_LRU;
}

void model_memory_event(struct model_thread *thread, enum model_memory_event event, uint64_t start,
                        uint64_t size) {
    const uint64_t limit = 1ULL << RECORD_TAG_SHIFT;
    const struct stack_move stack = thread->process->stack;
    if (thread->process->config.kind == MODEL_LRU || !size || start >= limit ||
        size > limit - start)
        return;
    if (event == MEMORY_FILLED)
        warm_fill(thread, address_of(moved_low(stack, start, start >> 32), start >> 32), size);
    else
        pages_map(&thread->process->pages, event, start, size);
}
