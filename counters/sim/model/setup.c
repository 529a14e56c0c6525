/* The memory of a process's and a thread's model, and the events in their lives. */
#include "counters/sim/model/state.h"

enum { STACK_UNIT_BITS = 16 };

/* The kernel maps nothing else within 128 MiB below the top of the stack, of which arguments and
 * the environment take 6 MiB at most. */
enum { STACK_BELOW = 120 << 20, STACK_ABOVE = 7 << 20 };

static const struct sim_level second_tlb = {SECOND_TLB_SETS, SECOND_TLB_WAYS};

static size_t whole_pages(size_t size) {
    return (size + PAGE_LENGTH - 1) / PAGE_LENGTH * PAGE_LENGTH;
}

static size_t core_caches_size(const struct model_config *config) {
    return cache_size(config->levels[1]) + cache_size(config->levels[0]);
}

static void core_caches_init(struct core_caches *caches, char *memory,
                             const struct model_config *config) {
    caches->l2 = cache_at(memory, config->levels[1]);
    caches->l1 = cache_at(memory + cache_size(config->levels[1]), config->levels[0]);
}

static size_t process_caches_end(const struct model_config *config) {
    return whole_pages(sizeof(struct model_process)) + cache_size(config->levels[2]) +
           (config->kind == MODEL_LRU ? core_caches_size(config) : 0);
}

static size_t thread_caches_end(const struct model_config *config) {
    return whole_pages(sizeof(struct model_thread)) +
           (config->kind == MODEL_CPU ? cache_size(second_tlb) + core_caches_size(config) : 0);
}

static size_t process_reuse_end(const struct model_config *config) {
    return whole_pages(process_caches_end(config) +
                       (config->traces_reuse ? reuse_process_size() : 0));
}

static size_t thread_reuse_end(const struct model_config *config) {
    return whole_pages(thread_caches_end(config) +
                       (config->traces_reuse ? reuse_thread_size() : 0));
}

size_t model_process_size(const struct model_config *config) {
    return process_reuse_end(config) + (config->breakdown ? sizeof(struct faults) : 0);
}

size_t model_thread_size(const struct model_config *config) {
    return thread_reuse_end(config) +
           (config->breakdown ? whole_pages(sizeof(struct breakdown)) + fetcher_size(config) : 0);
}

static struct breakdown *breakdown_init(void *memory, const struct model_config *config) {
    struct breakdown *breakdown = memory;
    fetcher_init(&breakdown->fetcher, (char *)memory + whole_pages(sizeof *breakdown), config);
    return breakdown;
}

struct model_process *model_process_init(void *memory, const struct model_config *config,
                                         uint64_t first_stack_pointer) {
    struct model_process *process = memory;
    char *tags = (char *)memory + whole_pages(sizeof *process);
    process->config = *config;
    if (config->traces_reuse)
        process->reuse = reuse_process_init((char *)memory + process_caches_end(config));
    if (config->breakdown) process->faults = (void *)((char *)memory + process_reuse_end(config));
    process->llc = cache_at(tags, config->levels[2]);
    if (config->kind == MODEL_LRU) {
        core_caches_init(&process->lru_caches, tags + cache_size(config->levels[2]), config);
        return process;
    }
    pages_init(&process->pages, config->levels[2]);
    process->stack =
        (struct stack_move){.first = (first_stack_pointer - STACK_BELOW) >> STACK_UNIT_BITS,
                            .span = (STACK_BELOW + STACK_ABOVE) >> STACK_UNIT_BITS,
                            .shift = first_stack_pointer % PAGE_LENGTH};
    return process;
}

struct model_thread *model_thread_init(void *memory, struct model_process *process) {
    struct model_thread *thread = memory;
    thread->process = process;
    if (process->reuse)
        thread->reuse =
            reuse_thread_init((char *)memory + thread_caches_end(&process->config), process->reuse);
    if (process->config.breakdown)
        thread->breakdown =
            breakdown_init((char *)memory + thread_reuse_end(&process->config), &process->config);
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

void model_share_lines(struct model_process *process, struct shared_lines *lines) {
    process->shared_mappings.lines = lines;
}

void model_thread_waits(struct model_thread *thread) {
    if (thread->process->shared_mappings.count) sharing_pause(&thread->process_sharer);
    if (thread->process->threads_alive > 1) sharing_pause(&thread->sharer);
}

void model_thread_exit(struct model_thread *thread) {
    if (thread->process->config.kind == MODEL_LRU) return;
    model_thread_waits(thread);
    __atomic_sub_fetch(&thread->process->threads_alive, 1, __ATOMIC_RELAXED);
}

void model_forked(struct model_thread *thread) {
    if (thread->process->threads_alive > 1) thread->process->threads_alive = 1;
    if (thread->process->shared_mappings.sharer_id)
        thread->process->shared_mappings.sharer_id = thread->process_sharer.id = 0;
    if (thread->reuse) reuse_forked(thread->reuse);
}

bool model_needs_lock(const struct model_config *config) {
    return config->kind == MODEL_LRU;
}

/* Whether a record has room for its addresses. */
static bool is_valid_range(uint64_t start, uint64_t size) {
    const uint64_t limit = 1ULL << RECORD_TAG_SHIFT;
    return size && start < limit && size <= limit - start;
}

/* The pages that mremap has added are of the same kind as the old ones, and are not present yet. */
static void remap(struct model_thread *thread, const struct memory_change *change) {
    struct pages *pages = &thread->process->pages;
    uint64_t kept = change->old_size < change->size ? change->old_size : change->size;
    bool moved = change->start != change->old_start;
    uint64_t skipped = moved ? 0 : kept;
    if (skipped == change->size) return;
    enum model_memory_event kind = pages_kind_at(pages, change->old_start);
    if (kind == MEMORY_HUGE_PAGES)
        pages_map(pages, MEMORY_MAPPED_ZEROES, change->start + skipped, change->size - skipped);
    pages_map(pages, kind, change->start + skipped, change->size - skipped);
    if (moved && is_valid_range(change->old_start, kept))
        warm_move(thread, change->old_start, change->start, kept);
}

void model_change_memory(struct model_thread *thread, const struct memory_change *change) {
    uint64_t start = change->start, size = change->size;
    if (thread->process->config.kind == MODEL_LRU || !is_valid_range(start, size)) return;
    if (change->event >= MEMORY_RELEASED) {
        if (thread->breakdown) faults_change(thread->process, change);
        return;
    }
    shared_mappings_change(&thread->process->shared_mappings, change);
    if (change->event == MEMORY_FILLED)
        warm_fill(thread,
                  address_of(moved_low(thread->process->stack, start, start >> 32), start >> 32),
                  size);
    else if (change->event == MEMORY_REMAPPED)
        remap(thread, change);
    else if (change->event != MEMORY_SHARED)
        pages_map(&thread->process->pages, change->event, start, size);
}
