#include "counters/sim/valgrind/tool/model.h"

#include "counters/sim/valgrind/tool/model_vectors.h"

const uint8_t model_class_sizes[1 << MODEL_CLASS_BITS] = {1, 2, 4, 8, 10, 16, 32, SIM_LINE};

unsigned model_size_class(unsigned size) {
    unsigned size_class = 0;
    while (model_class_sizes[size_class] < size && model_class_sizes[size_class] < SIM_LINE)
        size_class++;
    return size_class;
}

static uint32_t stride_of(const struct sim_level *level) {
    return (level->ways + MODEL_LANES - 1) / MODEL_LANES * MODEL_LANES;
}

static size_t plane_length(const struct sim_level *level) {
    return (size_t)level->sets * stride_of(level);
}

size_t model_memory_size(const struct sim_level *geometry) {
    size_t length = plane_length(geometry); /* for the stamps */
    for (int i = 0; i < SIM_LEVELS; i++) length += 2 * plane_length(&geometry[i]);
    return length * sizeof(uint32_t);
}

void model_init(struct model *model, const struct sim_level *geometry, void *memory) {
    uint32_t *next = memory;
    for (int i = 0; i < SIM_LEVELS; i++) {
        const struct sim_level *level = &geometry[i];
        model->levels[i] = (struct model_level){.sets = level->sets,
                                                .ways = level->ways,
                                                .stride = stride_of(level),
                                                .reciprocal = UINT64_MAX / level->sets + 1,
                                                .low = next,
                                                .high = next + plane_length(level)};
        next += 2 * plane_length(level);
    }
    model->stamps = next;
    model->vectors = model_vectors_init(model);
}

/* Makes a line the latest of its set, and says whether it was missing. */
static bool touch(const struct model_level *level, uint64_t line) {
    size_t set = line >> 32 ? line % level->sets : model_narrow_set(level, line);
    uint32_t *low = level->low + set * level->stride, *high = level->high + set * level->stride;
    uint64_t moving = line;
    for (uint32_t way = 0; way < level->ways; way++) {
        uint64_t found = ((uint64_t)high[way] << 32) | low[way];
        low[way] = (uint32_t)moving;
        high[way] = moving >> 32;
        if (found == line) return false;
        moving = found;
    }
    return true;
}

/* How many levels the line missed. */
static int fetch(const struct model *model, uint64_t line) {
    int level = 0;
    while (level < SIM_LEVELS && touch(&model->levels[level], line)) level++;
    return level;
}

static void play(const struct model *model, uint64_t record, uint64_t *misses) {
    uint64_t address = record >> MODEL_CLASS_BITS;
    uint64_t last = address + model_class_sizes[record % sizeof model_class_sizes] - 1;
    int missed = fetch(model, address / SIM_LINE);
    if (last / SIM_LINE != address / SIM_LINE) {
        int second = fetch(model, last / SIM_LINE);
        if (second > missed) missed = second;
    }
    while (missed > 0) misses[--missed]++;
}

void model_run(struct model *model, const uint64_t *records, size_t count, uint64_t *misses) {
    model->vectors = model->vectors && model_vectors_run(model, records, count, misses);
    if (model->vectors) return;
    for (size_t i = 0; i < count; i++) play(model, records[i], misses);
}
