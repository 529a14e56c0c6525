#include "tracer/stacks/data/data_profile.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "report/figures/profile.h"

enum { MAX_OBJECTS = 100, MAX_USES = 16, LINE_BYTES = 64, PAGE_BYTES = 4096 };

/* The samples of one source line on a merged entry. */
struct line_use {
    struct line_key {
        const char *function, *file;
        int64_t line;
    } key;
    const struct frame *frame;
    struct evidence evidence;
    const struct contender *contender; /* its heaviest */
    UT_hash_handle hh;
};

/* Entries that have the same name and frames, such as two calls of malloc on one line. */
struct merged_entry {
    struct data_object object;
    struct frame *frames; /* the object's `allocation` points into these */
    struct evidence evidence;
    const struct contender *contender; /* its heaviest */
    struct line_use *uses;
    char *key;
    UT_hash_handle hh;
};

struct data_entry {
    struct data_target target;
    uint64_t bytes, blocks;
    uint64_t lowest, highest;    /* of the sampled addresses */
    struct merged_entry *merged; /* while publishing */
    UT_hash_handle hh;
};

/* Keys are hashed as bytes, so each is zeroed first or has no padding. */
struct data_access {
    struct access_key {
        const struct data_entry *entry;
        const struct histogram_entry *stack;
    } key;
    struct evidence evidence;
    UT_hash_handle hh;
};

struct contender {
    struct contender_key {
        struct access_key access;
        uint64_t line, tid;
    } key;
    uint64_t weight;
    uint32_t shared_line; /* as in struct sample_access */
    UT_hash_handle hh;
};

static struct data_entry *find_entry(struct data_profile *profile, struct data_target target) {
    struct data_entry *entry;
    target.image = profile->image;
    HASH_FIND(hh, profile->entries, &target, sizeof target, entry);
    if (entry) return entry;
    entry = xcalloc(1, sizeof *entry);
    *entry = (struct data_entry){.target = target,
                                 .bytes = target.bytes,
                                 .blocks = target.kind != DATA_HEAP && target.kind != DATA_OTHER,
                                 .lowest = UINT64_MAX};
    HASH_ADD(hh, profile->entries, target, sizeof target, entry);
    return entry;
}

/* A site's bytes and blocks only grow, but the samples of several threads arrive in any order. */
static void take_site_figures(struct data_entry *entry, const struct allocation_site *site) {
    entry->bytes = MAX(entry->bytes, site->bytes);
    entry->blocks = MAX(entry->blocks, site->blocks);
}

static void add_contender(struct data_profile *profile, struct access_key access,
                          const struct data_sample *sample) {
    struct contender_key key;
    memset(&key, 0, sizeof key);
    key.access = access;
    key.line = sample->sample->access->address / LINE_BYTES;
    key.tid = sample->tid;
    struct contender *contender;
    HASH_FIND(hh, profile->contenders, &key, sizeof key, contender);
    if (!contender) {
        contender = xcalloc(1, sizeof *contender);
        contender->key = key;
        HASH_ADD(hh, profile->contenders, key, sizeof key, contender);
    }
    contender->weight += sample->sample->weight;
    contender->shared_line = sample->sample->access->shared_line;
}

static struct data_access *find_access(struct data_profile *profile, struct access_key key) {
    struct data_access *access;
    HASH_FIND(hh, profile->accesses, &key, sizeof key, access);
    if (access) return access;
    access = xcalloc(1, sizeof *access);
    access->key = key;
    HASH_ADD(hh, profile->accesses, key, sizeof key, access);
    return access;
}

void data_profile_add(struct data_profile *profile, const struct data_sample *sample) {
    const struct sample_access *access = sample->sample->access;
    struct data_entry *entry = find_entry(profile, sample->target);
    entry->lowest = MIN(entry->lowest, access->address);
    entry->highest = MAX(entry->highest, access->address);
    if (entry->target.kind == DATA_STACK)
        entry->bytes = roundup(entry->highest - entry->lowest + 1, PAGE_BYTES);
    if (entry->target.kind == DATA_HEAP && sample->sample->site)
        take_site_figures(entry, sample->sample->site);
    struct access_key key = {entry, sample->stack};
    evidence_add(&find_access(profile, key)->evidence, access, sample->sample->weight,
                 sample->unit);
    if (access->evidence & ACCESS_FALSE_SHARING) add_contender(profile, key, sample);
}

void data_profile_update_site(struct data_profile *profile, struct data_target target,
                              const struct allocation_site *site) {
    take_site_figures(find_entry(profile, target), site);
}

void data_profile_clear(struct data_profile *profile) {
    HASH_FREE_ALL(profile->entries);
    HASH_FREE_ALL(profile->accesses);
    HASH_FREE_ALL(profile->contenders);
}

/* How many of a site's places tell it from others: as many as it takes to get past a container's
 * functions to the user's own, and two callers of that. */
static size_t telling_depth(const struct code *code, const struct data_target *target) {
    for (size_t i = 0; i < target->depth; i++) {
        size_t count;
        struct frame *frames = code_frames(code, &target->places[i], 1, &count);
        bool is_users = !profile_is_library_source(&frames[count - 1]);
        free(frames);
        if (is_users) return MIN(target->depth, MAX(i + 3, LEAST_ALLOCATION_FRAMES));
    }
    return MIN(target->depth, LEAST_ALLOCATION_FRAMES);
}

/* Where operator new has no symbol of its own, the translator sees only its call of malloc. */
static bool is_operator_new(const struct frame *frame) {
    return strncmp(frame->function, "operator new", strlen("operator new")) == 0;
}

/* Equal texts are equal pointers. Static variables of one name differ in their addresses. */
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
        code_frames(code, target->places, telling_depth(code, target), &object.allocation_depth);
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

static struct line_use *find_use(const struct profile *stacks, const struct access_key *access) {
    struct merged_entry *merged = access->entry->merged;
    const struct frame *frame = histogram_own_frame(access->stack, stacks);
    struct line_use *use;
    struct line_key key;
    memset(&key, 0, sizeof key);
    key.function = frame->function;
    key.file = frame->file;
    key.line = frame->line;
    HASH_FIND(hh, merged->uses, &key, sizeof key, use);
    if (use) return use;
    use = xcalloc(1, sizeof *use);
    *use = (struct line_use){.key = key, .frame = frame};
    HASH_ADD(hh, merged->uses, key, sizeof key, use);
    return use;
}

static void keep_heavier(const struct contender **heaviest, const struct contender *contender) {
    if (!*heaviest || contender->weight > (*heaviest)->weight) *heaviest = contender;
}

/* What publishing works from. */
struct publication {
    const struct data_profile *data;
    const struct profile *stacks;
    struct run *run;
};

static struct merged_entry *merge_entries(const struct publication *from, const struct code *code) {
    struct merged_entry *table = NULL;
    for (struct data_entry *entry = from->data->entries; entry; entry = entry->hh.next) {
        entry->merged = find_merged(&table, code, &entry->target);
        entry->merged->object.bytes += entry->bytes;
        entry->merged->object.blocks += entry->blocks;
    }
    for (const struct data_access *one = from->data->accesses; one; one = one->hh.next) {
        evidence_merge(&one->key.entry->merged->evidence, &one->evidence);
        evidence_merge(&find_use(from->stacks, &one->key)->evidence, &one->evidence);
    }
    for (const struct contender *one = from->data->contenders; one; one = one->hh.next) {
        keep_heavier(&one->key.access.entry->merged->contender, one);
        keep_heavier(&find_use(from->stacks, &one->key.access)->contender, one);
    }
    return table;
}

/* In false sharing the other thread's bytes may be another object's, so it is found by the line. */
static struct cause cause_of(const struct publication *from, const struct evidence *evidence,
                             const struct contender *first) {
    struct cause cause = evidence_cause(evidence);
    if (cause.kind != CAUSE_FALSE_SHARING) return cause;
    const struct contender *second = NULL;
    for (const struct contender *one = from->data->contenders; one; one = one->hh.next)
        if (one->key.line == first->key.line && one->key.tid != first->key.tid)
            keep_heavier(&second, one);
    cause.shared_line = first->shared_line;
    cause.writers[0] = *histogram_own_frame(first->key.access.stack, from->stacks);
    if (second) cause.writers[1] = *histogram_own_frame(second->key.access.stack, from->stacks);
    return cause;
}

#define HEAVIEST_FIRST(a, b)                                                                       \
    (((a)->evidence.weight < (b)->evidence.weight) - ((a)->evidence.weight > (b)->evidence.weight))

static void add_uses(const struct publication *from, struct merged_entry *merged,
                     struct data_object *object) {
    HASH_SORT(merged->uses, HEAVIEST_FIRST);
    size_t count = MIN(HASH_COUNT(merged->uses), MAX_USES);
    struct data_use *uses = run_alloc(from->run, count * sizeof *uses);
    for (const struct line_use *use = merged->uses; use && object->use_count < count;
         use = use->hh.next)
        uses[object->use_count++] =
            (struct data_use){*use->frame, use->evidence.samples, use->evidence.weight,
                              cause_of(from, &use->evidence, use->contender)};
    object->uses = uses;
}

static struct data_object finish_object(const struct publication *from,
                                        struct merged_entry *merged) {
    struct data_object object = merged->object;
    size_t size = object.allocation_depth * sizeof *object.allocation;
    object.allocation = size ? memcpy(run_alloc(from->run, size), object.allocation, size) : NULL;
    object.samples = merged->evidence.samples;
    object.weight = merged->evidence.weight;
    object.line_use = evidence_line_use(&merged->evidence);
    /* What could not be identified is many things, with no one cause. */
    if (object.kind != DATA_OTHER)
        object.cause = cause_of(from, &merged->evidence, merged->contender);
    add_uses(from, merged, &object);
    return object;
}

void data_profile_publish(struct data_profile *profile, const struct code *code, struct run *run,
                          struct process *process) {
    struct publication from = {profile, process->profile, run};
    struct merged_entry *table = merge_entries(&from, code);
    HASH_SORT(table, HEAVIEST_FIRST);
    free(process->data);
    process->data = NULL;
    process->data_count = 0;
    for (struct merged_entry *merged = table; merged; merged = merged->hh.next) {
        if (merged->evidence.samples && process->data_count < MAX_OBJECTS)
            *APPEND(process->data, process->data_count) = finish_object(&from, merged);
        HASH_FREE_ALL(merged->uses);
        free(merged->frames);
        free(merged->key);
    }
    HASH_FREE_ALL(table);
}
