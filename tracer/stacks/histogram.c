#include "tracer/stacks/histogram.h"

#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "report/figures/profile.h"

struct histogram_entry {
    UT_hash_handle hh;
    uint64_t samples, weight;
    double weight_squares;
    size_t stack; /* its index in the latest profile */
    size_t depth;
    uint32_t numbers[]; /* of places, or of frames once they are named */
};

struct numbered_frame {
    UT_hash_handle hh;
    struct frame frame; /* the key, so its padding is zeroed */
    uint32_t number;
};

static struct histogram_entry *find_entry(struct histogram *histogram, const uint32_t *numbers,
                                          size_t depth) {
    size_t size = depth * sizeof *numbers;
    struct histogram_entry *entry;
    HASH_FIND(hh, histogram->entries, numbers, size, entry);
    if (entry) return entry;
    entry = xcalloc(1, sizeof *entry + size);
    entry->depth = depth;
    entry->stack = HASH_COUNT(histogram->entries);
    memcpy(entry->numbers, numbers, size);
    HASH_ADD_KEYPTR(hh, histogram->entries, entry->numbers, size, entry);
    return entry;
}

const struct histogram_entry *histogram_add(struct histogram *histogram,
                                            const struct call_stack *stack, uint64_t weight) {
    struct histogram_entry *entry = find_entry(histogram, stack->places, stack->depth);
    entry->samples++;
    entry->weight += weight;
    entry->weight_squares += (double)weight * (double)weight;
    return entry;
}

void histogram_clear(struct histogram *histogram) {
    HASH_FREE_ALL(histogram->entries);
    histogram->lost_samples = 0;
}

static uint32_t number_frame(struct numbered_frame **table, const struct frame *frame) {
    struct frame key;
    memset(&key, 0, sizeof key);
    key.function = frame->function;
    key.object = frame->object;
    key.file = frame->file;
    key.line = frame->line;
    key.inlined = frame->inlined;
    struct numbered_frame *found;
    HASH_FIND(hh, *table, &key, sizeof key, found);
    if (found) return found->number;
    found = xcalloc(1, sizeof *found);
    memcpy(&found->frame, &key, sizeof key);
    found->number = HASH_COUNT(*table);
    HASH_ADD(hh, *table, frame, sizeof key, found);
    return found->number;
}

static struct histogram_entry *find_named_entry(struct histogram *named,
                                                struct numbered_frame **table,
                                                const struct code *code,
                                                const struct histogram_entry *entry) {
    size_t depth;
    struct frame *frames = code_frames(code, entry->numbers, entry->depth, &depth);
    uint32_t *numbers = xcalloc(depth, sizeof *numbers);
    for (size_t i = 0; i < depth; i++) numbers[i] = number_frame(table, &frames[i]);
    struct histogram_entry *found = find_entry(named, numbers, depth);
    free(numbers);
    free(frames);
    return found;
}

/* Frees the table. */
static void move_frames(struct profile *profile, struct numbered_frame *table, struct run *run) {
    profile->frame_count = HASH_COUNT(table);
    struct frame *frames = run_alloc(run, profile->frame_count * sizeof *frames);
    for (const struct numbered_frame *one = table; one; one = one->hh.next)
        frames[one->number] = one->frame;
    HASH_FREE_ALL(table);
    profile->frames = frames;
}

static void copy_stacks(struct profile *profile, const struct histogram *named, struct run *run) {
    struct stack *stacks = run_alloc(run, HASH_COUNT(named->entries) * sizeof *stacks);
    for (const struct histogram_entry *entry = named->entries; entry; entry = entry->hh.next) {
        size_t size = entry->depth * sizeof *entry->numbers;
        stacks[profile->stack_count++] = (struct stack){
            .frames = memcpy(run_alloc(run, size), entry->numbers, size),
            .depth = entry->depth,
            .samples = entry->samples,
            .weight = entry->weight,
            .weight_squares = entry->weight_squares,
        };
    }
    profile->stacks = stacks;
}

const struct profile *histogram_profile(struct histogram *histogram, const struct code *code,
                                        struct run *run) {
    /* Places on one line are one frame, so their stacks merge. */
    struct numbered_frame *frames = NULL;
    struct histogram named = {0};
    for (struct histogram_entry *entry = histogram->entries; entry; entry = entry->hh.next) {
        struct histogram_entry *merged = find_named_entry(&named, &frames, code, entry);
        merged->samples += entry->samples;
        merged->weight += entry->weight;
        merged->weight_squares += entry->weight_squares;
        entry->stack = merged->stack;
    }
    struct profile *profile = run_alloc(run, sizeof *profile);
    profile->lost_samples = histogram->lost_samples;
    move_frames(profile, frames, run);
    copy_stacks(profile, &named, run);
    histogram_clear(&named);
    return profile;
}

const struct frame *histogram_own_frame(const struct histogram_entry *entry,
                                        const struct profile *profile) {
    return profile_own_frame(profile, &profile->stacks[entry->stack]);
}
