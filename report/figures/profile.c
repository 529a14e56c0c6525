#include "report/figures/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/distinct_args.h"

/* Stacks that have the same innermost function, and perhaps more in common. */
struct group {
    const struct frame *frame, *caller; /* `caller` is NULL for the outermost function */
    const struct frame *own;            /* as from profile_own_frame */
    uint64_t samples, weight;
    struct group *members;
    size_t member_count;
};

typedef int comparison(const void *, const void *);

uint64_t profile_samples(const struct profile *profile) {
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->stack_count; i++) samples += profile->stacks[i].samples;
    return samples;
}

uint64_t profile_weight(const struct profile *profile) {
    uint64_t weight = 0;
    for (size_t i = 0; i < profile->stack_count; i++) weight += profile->stacks[i].weight;
    return weight;
}

struct profile_totals profile_totals(const struct run *run) {
    struct profile_totals totals = {0};
    for (size_t id = 0; id < run->process_count; id++) {
        const struct profile *profile = run->processes[id]->profile;
        if (!profile) continue;
        totals.samples += profile_samples(profile);
        totals.weight += profile_weight(profile);
        totals.lost_samples += profile->lost_samples;
    }
    return totals;
}

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int by_function(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    int order = compare_texts(a->frame->function, b->frame->function);
    return order ? order : compare_texts(a->frame->object, b->frame->object);
}

static int compare_lines(const struct frame *a, const struct frame *b) {
    int order = compare_texts(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int by_line(const void *left, const void *right) {
    return compare_lines(((const struct group *)left)->frame, ((const struct group *)right)->frame);
}

static int by_own_line(const void *left, const void *right) {
    return compare_lines(((const struct group *)left)->own, ((const struct group *)right)->own);
}

static int by_caller(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    return compare_texts(a->caller ? a->caller->function : NULL,
                         b->caller ? b->caller->function : NULL);
}

/* Ties go by name, so that a report is the same every time. */
static int by_weight(const void *left, const void *right) {
    const struct group *a = left, *b = right;
    if (a->weight != b->weight) return a->weight < b->weight ? 1 : -1;
    return (a->members > b->members) - (a->members < b->members);
}

/* Sums the members that compare equal. The result, heaviest first, is the caller's to free. */
static struct group *split(const struct group *whole, comparison *compare, size_t *count) {
    qsort(whole->members, whole->member_count, sizeof *whole->members, compare);
    struct group *parts = xcalloc(whole->member_count, sizeof *parts);
    *count = 0;
    for (size_t i = 0; i < whole->member_count; i++) {
        struct group *member = &whole->members[i];
        if (i == 0 || compare(member - 1, member) != 0)
            parts[(*count)++] =
                (struct group){member->frame, member->caller, member->own, .members = member};
        struct group *part = &parts[*count - 1];
        part->samples += member->samples;
        part->weight += member->weight;
        part->member_count++;
    }
    qsort(parts, *count, sizeof *parts, by_weight);
    return parts;
}

static double share_of(const struct group *part, const struct group *whole) {
    return whole->weight ? (double)part->weight / (double)whole->weight : 0;
}

static void describe(struct hot_function *hot, const struct group *function) {
    size_t count;
    struct group *lines = split(function, by_line, &count);
    *hot = (struct hot_function){.frame = lines[0].frame, .samples = function->samples};
    free(lines);
    if (profile_is_library_source(hot->frame)) {
        lines = split(function, by_own_line, &count);
        if (!profile_is_library_source(lines[0].own)) hot->via = lines[0].own;
        free(lines);
    }

    struct group *callers = split(function, by_caller, &count);
    for (size_t i = 0; i < count && hot->caller_count < HOT_CALLERS; i++) {
        if (!callers[i].caller) continue;
        hot->callers[hot->caller_count].function = callers[i].caller->function;
        hot->callers[hot->caller_count].samples = callers[i].samples;
        hot->callers[hot->caller_count++].share = share_of(&callers[i], function);
    }
    free(callers);
}

static void add_members(struct group *all, const struct profile *profile) {
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        if (!stack->depth) continue;
        all->weight += stack->weight;
        *APPEND(all->members, all->member_count) = (struct group){
            .frame = &profile->frames[stack->frames[0]],
            .caller = stack->depth > 1 ? &profile->frames[stack->frames[1]] : NULL,
            .own = profile_own_frame(profile, stack),
            .samples = stack->samples,
            .weight = stack->weight,
        };
    }
}

/* Frees the members. */
static size_t rank_functions(struct group *all, struct hot_function *top, size_t limit) {
    if (!all->members) return 0;
    size_t count;
    struct group *functions = split(all, by_function, &count);
    if (count > limit) count = limit;
    for (size_t i = 0; i < count; i++) {
        describe(&top[i], &functions[i]);
        top[i].share = share_of(&functions[i], all);
    }
    free(functions);
    free(all->members);
    return count;
}

size_t profile_top(const struct profile *profile, struct hot_function *top, size_t limit) {
    struct group all = {0};
    add_members(&all, profile);
    return rank_functions(&all, top, limit);
}

size_t profile_top_of_run(const struct run *run, struct hot_function *top, size_t limit) {
    struct group all = {0};
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->profile) add_members(&all, run->processes[id]->profile);
    return rank_functions(&all, top, limit);
}

bool profile_is_library_source(const struct frame *frame) {
    static const char *const folders[] = {"/usr/include/", "/usr/lib/", "/usr/bin/../", "/rustc/"};
    for (size_t i = 0; frame->file && i < LENGTH(folders); i++)
        if (strncmp(frame->file, folders[i], strlen(folders[i])) == 0) return true;
    return false;
}

const struct frame *profile_own_frame(const struct profile *profile, const struct stack *stack) {
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frame *frame = &profile->frames[stack->frames[i]];
        if (!frame->file) break;
        if (!profile_is_library_source(frame)) return frame;
    }
    return &profile->frames[stack->frames[0]];
}

char *profile_place(const struct frame *frame) {
    if (frame->file) return xasprintf("%s:%d", distinct_args_base_name(frame->file), frame->line);
    const char *object = distinct_args_base_name(frame->object ? frame->object : "");
    size_t length = strlen(object);
    bool named = strncmp(frame->function, object, length) == 0 && frame->function[length] == '+';
    return length && !named ? xstrdup(object) : NULL;
}
