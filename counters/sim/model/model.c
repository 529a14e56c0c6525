#include "counters/sim/model/model.h"

/* Each set holds line numbers plus one, the latest first, and 0 in an empty way. */
struct cache {
    struct sim_level shape;
    uint64_t *lines;
};

struct model_process {
    struct cache caches[SIM_LEVELS];
    uint64_t lines[];
};

struct model_thread {
    struct model_process *process;
};

size_t model_process_size(const struct model_config *config) {
    size_t lines = 0;
    for (int i = 0; i < SIM_LEVELS; i++)
        lines += (size_t)config->levels[i].sets * config->levels[i].ways;
    return sizeof(struct model_process) + lines * sizeof(uint64_t);
}

size_t model_thread_size(const struct model_config *config) {
    (void)config;
    return sizeof(struct model_thread);
}

struct model_process *model_process_init(void *memory, const struct model_config *config,
                                         uint64_t first_stack_pointer) {
    (void)first_stack_pointer;
    struct model_process *process = memory;
    uint64_t *next = process->lines;
    for (int i = 0; i < SIM_LEVELS; i++) {
        process->caches[i] = (struct cache){config->levels[i], next};
        next += (size_t)config->levels[i].sets * config->levels[i].ways;
    }
    return process;
}

struct model_thread *model_thread_init(void *memory, struct model_process *process) {
    struct model_thread *thread = memory;
    thread->process = process;
    return thread;
}

void model_thread_exit(struct model_thread *thread) {
    (void)thread;
}

void model_forked(struct model_thread *thread) {
    (void)thread;
}

bool model_needs_lock(const struct model_config *config) {
    (void)config;
    return true;
}

unsigned model_most_per_record(enum sim_count count) {
    (void)count;
    return 1;
}

/* Makes a line the latest of its set, and says whether it was missing. */
static bool touch(const struct cache *cache, uint64_t line) {
    uint32_t sets = cache->shape.sets;
    size_t index = sets & (sets - 1) ? line % sets : line & (sets - 1);
    uint64_t *set = cache->lines + index * cache->shape.ways, moving = line + 1;
    for (uint32_t way = 0; way < cache->shape.ways; way++) {
        uint64_t found = set[way];
        set[way] = moving;
        if (found == line + 1) return false;
        moving = found;
    }
    return true;
}

/* How many levels the line missed. */
static int fetch(const struct model_process *process, uint64_t line) {
    int level = 0;
    while (level < SIM_LEVELS && touch(&process->caches[level], line)) level++;
    return level;
}

void model_play(struct model_thread *thread, uint64_t *slots, size_t slot_count,
                uint64_t instructions, uint64_t *counts, struct model_sampler *sampler) {
    (void)instructions;
    for (size_t i = 0; i < slot_count; i++) {
        uint64_t record = slots[i], tag = record >> RECORD_TAG_SHIFT;
        slots[i] = 0;
        if (!record || (tag >> TAG_KIND_SHIFT) % 4 == RECORD_PREFETCH) continue;
        uint64_t address = record % (1ULL << RECORD_TAG_SHIFT);
        uint8_t size = record_sizes[tag % RECORD_SIZE_CLASSES];
        int missed = fetch(thread->process, address / SIM_LINE);
        if (address % SIM_LINE + size > SIM_LINE) {
            int second = fetch(thread->process, address / SIM_LINE + 1);
            if (second > missed) missed = second;
        }
        counts[SIM_ACCESSES]++;
        for (int level = 0; level < missed; level++) counts[SIM_MISSES + level]++;
        if (!sampler || (int)sampler->count >= SIM_MISSES + missed || --sampler->to_go != 0)
            continue;
        sampler->record = record;
        sampler->access = (struct sample_access){.address = address, .size = size};
    }
}

void model_memory_event(struct model_thread *thread, enum model_memory_event event, uint64_t start,
                        uint64_t size) {
    (void)thread, (void)event, (void)start, (void)size;
}
