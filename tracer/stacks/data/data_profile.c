#include "tracer/stacks/data/data_profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "report/figures/profile.h"

enum { MAX_OBJECTS = 100, LINE_BYTES = 64, PAGE_BYTES = 4096 };

/* Entries that have the same name and frames, such as two calls of malloc on one line. */
struct merged_entry {
    struct data_object object;
    struct frame *frames; /* the object's `allocation` points into these */
    struct evidence evidence;
    const struct contender *contender; /* its heaviest */
    char *key;
    UT_hash_handle hh;
};

struct data_entry {
    struct data_target target;
    uint64_t bytes, blocks;
    uint64_t lowest, highest; /* of the sampled addresses */
    struct evidence evidence;
    struct merged_entry *merged; /* while publishing */
    UT_hash_handle hh;
};

struct contender {
    struct contender_key {
        const struct data_entry *entry;
        uint64_t line;
        pid_t tid;
        uint32_t place;
    } key;
    uint64_t weight;
    UT_hash_handle hh;
};

static struct data_entry *find_entry(const struct data_profile *profile,
                                     struct data_target *target) {
    struct data_entry *entry;
    target->image = profile->image;
    HASH_FIND(hh, profile->entries, target, sizeof *target, entry);
    return entry;
}

/* A site's figures only grow, but the samples of several threads arrive in any order. */
static void take_site_figures(struct data_entry *entry, const struct allocation_site *site) {
    entry->bytes = MAX(entry->bytes, site->bytes);
    entry->blocks = MAX(entry->blocks, site->blocks);
}

static void add_contender(struct data_profile *profile, const struct data_entry *entry,
                          const struct data_sample *sample) {
    struct contender_key key;
    memset(&key, 0, sizeof key);
    key.entry = entry;
    key.line = sample->sample->access->address / LINE_BYTES;
    key.tid = sample->tid;
    key.place = sample->place;
    struct contender *contender;
    HASH_FIND(hh, profile->contenders, &key, sizeof key, contender);
    if (!contender) {
        contender = xcalloc(1, sizeof *contender);
        contender->key = key;
        HASH_ADD(hh, profile->contenders, key, sizeof key, contender);
    }
    contender->weight += sample->sample->weight;
}

void data_profile_add(struct data_profile *profile, const struct data_sample *sample) {
    const struct sample_access *access = sample->sample->access;
    struct data_target target = sample->target;
    struct data_entry *entry = find_entry(profile, &target);
    if (!entry) {
        entry = xcalloc(1, sizeof *entry);
        *entry =
            (struct data_entry){.target = target,
                                .bytes = target.bytes,
                                .blocks = target.kind != DATA_HEAP && target.kind != DATA_OTHER,
                                .lowest = UINT64_MAX};
        HASH_ADD(hh, profile->entries, target, sizeof target, entry);
    }
    entry->lowest = MIN(entry->lowest, access->address);
    entry->highest = MAX(entry->highest, access->address);
    if (target.kind == DATA_STACK)
        entry->bytes = roundup(entry->highest - entry->lowest + 1, PAGE_BYTES);
    if (target.kind == DATA_HEAP && sample->sample->site)
        take_site_figures(entry, sample->sample->site);
    evidence_add(&entry->evidence, access, sample->sample->weight, sample->unit);
    if (access->evidence & ACCESS_FALSE_SHARING) add_contender(profile, entry, sample);
}

void data_profile_update_site(struct data_profile *profile, struct data_target target,
                              const struct allocation_site *site) {
    struct data_entry *entry = find_entry(profile, &target);
    if (entry) take_site_figures(entry, site);
}

void data_profile_clear(struct data_profile *profile) {
    struct data_entry *entry = profile->entries;
    HASH_CLEAR(hh, profile->entries);
    for (struct data_entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
    struct contender *contender = profile->contenders;
    HASH_CLEAR(hh, profile->contenders);
    for (struct contender *next; contender; contender = next) {
        next = contender->hh.next;
        free(contender);
    }
}

/* It is the allocator, though the simulator sees only its call of malloc. */
static bool is_operator_new(const struct frame *frame) {
    return strncmp(frame->function, "operator new", strlen("operator new")) == 0;
}

/* Equal texts are equal pointers. Static variables of one name are told apart by their addresses.
 */
static char *merging_key(const struct data_target *target, const struct data_object *object) {
    unsigned long long start = target->kind == DATA_GLOBAL ? target->start : 0;
    char *key = xasprintf("%d %p %llx", object->kind, (const void *)object->name, start);
    for (size_t i = 0; i < object->allocation_depth; i++) {
        const struct frame *frame = &object->allocation[i];
        char *longer =
            xasprintf("%s %p %p %p %d", key, (const void *)frame->function,
                      (const void *)frame->object, (const void *)frame->file, frame->line);
        free(key);
        key = longer;
    }
    return key;
}

static struct merged_entry *find_merged(struct merged_entry **table, const struct code *code,
                                        const struct data_target *target) {
    struct data_object object = {.kind = target->kind, .name = target->name};
    struct frame *frames =
        code_frames(code, target->places, target->depth, &object.allocation_depth);
    object.allocation = frames;
    while (object.allocation_depth > 1 && is_operator_new(object.allocation))
        object.allocation++, object.allocation_depth--;

    char *key = merging_key(target, &object);
    struct merged_entry *merged;
    HASH_FIND_STR(*table, key, merged);
    if (merged) {
        free(key);
        free(frames);
        return merged;
    }
    merged = xcalloc(1, sizeof *merged);
    *merged = (struct merged_entry){.object = object, .frames = frames, .key = key};
    HASH_ADD_KEYPTR(hh, *table, key, strlen(key), merged);
    return merged;
}

static struct merged_entry *merge_entries(struct data_profile *profile, const struct code *code) {
    struct merged_entry *table = NULL;
    for (struct data_entry *entry = profile->entries; entry; entry = entry->hh.next) {
        entry->merged = find_merged(&table, code, &entry->target);
        entry->merged->object.bytes += entry->bytes;
        entry->merged->object.blocks += entry->blocks;
        evidence_merge(&entry->merged->evidence, &entry->evidence);
    }
    for (const struct contender *one = profile->contenders; one; one = one->hh.next) {
        struct merged_entry *merged = one->key.entry->merged;
        if (!merged->contender || one->weight > merged->contender->weight) merged->contender = one;
    }
    return table;
}

/* Passes over inlined library code, such as std::atomic's. */
static struct frame writer_frame(const struct code *code, const struct contender *contender) {
    size_t count, i = 0;
    struct frame *frames = code_frames(code, &contender->key.place, 1, &count);
    while (i + 1 < count && profile_is_library_source(&frames[i])) i++;
    struct frame frame = frames[i];
    free(frames);
    return frame;
}

/* The other thread's bytes may be those of another object, so it is found by the line. */
static void name_writers(const struct data_profile *profile, const struct code *code,
                         const struct contender *first, struct cause *cause) {
    const struct contender *second = NULL;
    for (const struct contender *one = profile->contenders; one; one = one->hh.next)
        if (one->key.line == first->key.line && one->key.tid != first->key.tid &&
            (!second || one->weight > second->weight))
            second = one;
    cause->writers[0] = writer_frame(code, first);
    if (second) cause->writers[1] = writer_frame(code, second);
}

static struct data_object finish_object(const struct data_profile *profile, const struct code *code,
                                        struct run *run, const struct merged_entry *merged) {
    struct data_object object = merged->object;
    size_t size = object.allocation_depth * sizeof *object.allocation;
    object.allocation = size ? memcpy(run_alloc(run, size), object.allocation, size) : NULL;
    object.samples = merged->evidence.samples;
    object.weight = merged->evidence.weight;
    object.line_use = evidence_line_use(&merged->evidence);
    /* What could not be identified is many things, with no one cause. */
    if (object.kind != DATA_OTHER) object.cause = evidence_cause(&merged->evidence);
    if (object.cause.kind == CAUSE_FALSE_SHARING)
        name_writers(profile, code, merged->contender, &object.cause);
    return object;
}

static int heaviest_first(const struct merged_entry *a, const struct merged_entry *b) {
    return (a->evidence.weight < b->evidence.weight) - (a->evidence.weight > b->evidence.weight);
}

void data_profile_publish(struct data_profile *profile, const struct code *code, struct run *run,
                          struct process *process) {
    struct merged_entry *table = merge_entries(profile, code);
    HASH_SORT(table, heaviest_first);
    struct merged_entry *merged = table;
    HASH_CLEAR(hh, table);
    free(process->data);
    process->data = NULL;
    process->data_count = 0;
    for (struct merged_entry *next; merged; merged = next) {
        next = merged->hh.next;
        if (process->data_count < MAX_OBJECTS)
            *APPEND(process->data, process->data_count) = finish_object(profile, code, run, merged);
        free(merged->frames);
        free(merged->key);
        free(merged);
    }
}
