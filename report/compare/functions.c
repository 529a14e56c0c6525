#include "report/compare/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/compare/counted.h"
#include "report/compare/sampling.h"
#include "report/figures/profile.h"

/* A library's inlined code, such as an intrinsic, counts in the function that has it. The user's
 * own helpers keep their names, since one build may inline them and the next not. */
static const char *function_of(const struct sampled_stack *sampled) {
    const uint32_t *index = sampled->stack->frames, *last = index + sampled->stack->depth - 1;
    const struct frame *frames = sampled->profile->frames;
    while (index < last && frames[*index].inlined && profile_is_library_source(&frames[*index]))
        index++;
    return frames[*index].function;
}

struct named_stack {
    struct sampled_stack sampled;
    const char *name;
    size_t length; /* of the part of `name` that is the same in every build */
};

static int by_name(const void *left, const void *right) {
    const struct named_stack *a = left, *b = right;
    int order = memcmp(a->name, b->name, a->length < b->length ? a->length : b->length);
    if (!order) order = (a->length > b->length) - (a->length < b->length);
    return order ? order : strcmp(a->sampled.program, b->sampled.program);
}

static int by_size(const void *left, const void *right) {
    const struct function_change *a = left, *b = right;
    if (a->size != b->size) return a->size < b->size ? 1 : -1;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->program, b->program);
}

static void find_in_samples(struct function_changes *changes, const struct comparison *comparison) {
    struct sampling *sampling = sampling_create(comparison);
    struct sampled_stack *stacks = sampling->stacks;
    struct named_stack *named = xcalloc(sampling->count, sizeof *named);
    for (size_t i = 0; i < sampling->count; i++) {
        const char *name = function_of(&stacks[i]);
        named[i] = (struct named_stack){stacks[i], name, function_lasting_length(name)};
    }
    qsort(named, sampling->count, sizeof *named, by_name);
    for (size_t first = 0, end = 0; first < sampling->count; first = end) {
        struct function_change function = {.program = named[first].sampled.program};
        for (; end < sampling->count && by_name(&named[first], &named[end]) == 0; end++) {
            stacks[end] = named[end].sampled;
            function.samples[stacks[end].side] += stacks[end].stack->samples;
        }
        function.change = sampling_judge(sampling, changes->pair, stacks + first, stacks + end);
        if (function.change.verdict != VERDICT_CHANGED) continue;
        function.name = function_lasting_name(named[first].name);
        function.size = fabs(change_difference(&function.change));
        *APPEND(changes->items, changes->count) = function;
    }
    free(named);
    sampling_destroy(sampling);
}

/* NULL unless every repeat sampled the same event. */
static const char *sampled_event(const struct repeats *repeats) {
    const char *event = repeats->runs[0]->sampled_event;
    for (size_t i = 1; event && i < repeats->count; i++)
        if (!repeats->runs[i]->sampled_event || strcmp(event, repeats->runs[i]->sampled_event) != 0)
            return NULL;
    return event;
}

static bool lost_every_sample(const struct repeats *repeats) {
    for (size_t i = 0; i < repeats->count; i++) {
        struct profile_totals totals = profile_totals(repeats->runs[i]);
        if (totals.lost_samples && !totals.samples) return true;
    }
    return false;
}

#define NOT_COMPARED "Functions are not compared: "

struct function_changes function_changes_find(const struct comparison *comparison) {
    const struct repeats *old_runs = comparison->sides[OLD]->repeats;
    const struct repeats *new_runs = comparison->sides[NEW]->repeats;
    const char *old = sampled_event(old_runs), *new = sampled_event(new_runs);
    const struct pair *pair = old ? compare_find(comparison, old) : NULL;
    struct function_changes changes = {0};
    if (!old && !new) return changes;
    const struct pair *cycles = compare_find(comparison, "estimated-cycles");
    const struct pair *lead = cycles ? cycles : pair;
    bool counted = lead && counted_on_both_sides(comparison, lead);
    if (!old || !new)
        changes.why_not = xasprintf(NOT_COMPARED "the %s run was made without --stacks.",
                                    side_names[old ? NEW : OLD]);
    else if (!pair || pair != compare_find(comparison, new))
        changes.why_not =
            xasprintf(NOT_COMPARED "the runs sampled unlike events: %s, then %s.", old, new);
    else if (!counted && (lost_every_sample(old_runs) || lost_every_sample(new_runs)))
        changes.why_not = xstrdup(NOT_COMPARED "a run lost all its samples.");
    else
        changes.pair = pair;
    if (!changes.pair) return changes;
    changes.counted = counted;
    if (counted)
        counted_find_changed(&changes, comparison, lead);
    else
        find_in_samples(&changes, comparison);
    if (changes.items) qsort(changes.items, changes.count, sizeof *changes.items, by_size);
    return changes;
}

void function_changes_destroy(struct function_changes *changes) {
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].name);
        free(changes->items[i].via);
    }
    free(changes->items);
    free(changes->why_not);
}
