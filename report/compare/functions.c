#include "report/compare/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/runs/distinct_args.h"
#include "report/runs/match.h"

/* Hundreds of functions are tested at once, so two or three would let some through by chance. */
static const double standard_errors = 4;

/* The samples of one stack, under its innermost function. */
struct entry {
    const char *name, *program;
    size_t length; /* of the part of `name` that is the same in every build */
    enum side side;
    size_t run;
    uint64_t samples;
    double events;
};

struct sampling {
    const struct comparison *comparison;
    struct entry *entries;
    size_t count;
    double periods[SIDES]; /* the mean events per sample; 0 without samples */
    double events[SIDES];  /* of all functions in all runs */
    double *by_run[SIDES]; /* the events of the function in hand */
};

/* GCC adds these to a function that it has specialised or split, and an offset stands for code
 * without a symbol. Any change to the program can move both. */
static size_t lasting_length(const char *function) {
    static const char *const suffixes[] = {" [clone ", ".isra.",     ".constprop.", ".part.",
                                           ".cold",    ".lto_priv.", ".llvm.",      "+0x"};
    size_t length = strlen(function);
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        const char *at = strstr(function, suffixes[i]);
        if (!at || at == function || (size_t)(at - function) >= length) continue;
        const char *after = at + strlen(suffixes[i]);
        if (strcmp(suffixes[i], ".cold") == 0 && *after && *after != '.') continue;
        length = (size_t)(at - function) + (*at == '+');
    }
    return length;
}

static const char *program_of(const struct comparison *comparison, enum side side, size_t id) {
    if (side == OLD && comparison->counterparts[OLD][id] != NO_MATCH)
        return program_of(comparison, NEW, comparison->counterparts[OLD][id]);
    return distinct_args_program(comparison->sides[side]->repeats->tree->processes[id]->args);
}

/* Lost samples are taken to have fallen like those that were kept. */
static void add_profile(struct sampling *sampling, const struct profile *profile,
                        struct entry entry) {
    double kept = (double)profile_samples(profile);
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        if (!stack->depth || !stack->samples) continue;
        entry.name = profile->frames[stack->frames[0]].function;
        entry.length = lasting_length(entry.name);
        entry.samples = stack->samples;
        entry.events = (double)stack->weight * (kept + (double)profile->lost_samples) / kept;
        *APPEND(sampling->entries, sampling->count) = entry;
    }
}

static void add_side(struct sampling *sampling, enum side side) {
    const struct repeats *repeats = sampling->comparison->sides[side]->repeats;
    size_t first = sampling->count;
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        const char *program = program_of(sampling->comparison, side, id);
        for (size_t run = 0; run < repeats->count; run++) {
            const struct process *process = repeats_process(repeats, id, run);
            if (process && process->profile)
                add_profile(sampling, process->profile,
                            (struct entry){.program = program, .side = side, .run = run});
        }
    }
    double events = 0, samples = 0;
    for (size_t i = first; i < sampling->count; i++) {
        events += sampling->entries[i].events;
        samples += (double)sampling->entries[i].samples;
    }
    sampling->events[side] = events;
    sampling->periods[side] = samples > 0 ? events / samples : 0;
    sampling->by_run[side] = xcalloc(repeats->count, sizeof(double));
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    int order = memcmp(a->name, b->name, a->length < b->length ? a->length : b->length);
    if (!order) order = (a->length > b->length) - (a->length < b->length);
    return order ? order : strcmp(a->program, b->program);
}

/* The events of a run are counted, and only their division among functions is sampled, so a
 * function's samples are binomial. If nothing had changed, each side's variance would be the mean
 * events, times its events per sample, times the share of the other functions. One more sample's
 * worth is for the events after the last sample. */
static struct function_change judge(struct sampling *sampling, const struct pair *pair,
                                    const struct entry *first, const struct entry *end) {
    struct function_change function = {.program = first->program, .change.pair = pair};
    double deviations[SIDES], variance_per_event = 0, last_samples = 0;
    for (enum side side = OLD; side < SIDES; side++) {
        size_t runs = sampling->comparison->sides[side]->repeats->count;
        double *by_run = memset(sampling->by_run[side], 0, runs * sizeof(double));
        double events = 0, squares = 0;
        for (const struct entry *entry = first; entry < end; entry++) {
            if (entry->side != side) continue;
            by_run[entry->run] += entry->events;
            events += entry->events;
            squares += entry->events * entry->events / (double)entry->samples;
            function.samples[side] += entry->samples;
        }
        double usual = sampling->periods[sampling->periods[side] > 0 ? side : !side];
        double period = events > 0 ? squares / events : usual;
        double others = events > 0 ? 1 - events / sampling->events[side] : 1;
        variance_per_event += period * others / (double)runs;
        last_samples += period * period / (double)runs;
        deviations[side] = spread_of(by_run, runs).deviation;
        function.change.values[side] =
            (struct value){.number = round(events / (double)runs), .state = COUNT_EXACT};
    }
    double old = function.change.values[OLD].number, new = function.change.values[NEW].number;
    function.change.noise =
        hypot(standard_errors * sqrt((old + new) / 2 * variance_per_event + last_samples),
              change_noise(sampling->comparison, pair, fmax(old, new), deviations));
    function.change.verdict =
        fabs(new - old) > function.change.noise ? VERDICT_CHANGED : VERDICT_NOISE;
    return function;
}

static int by_difference(const void *left, const void *right) {
    const struct function_change *a = left, *b = right;
    double x = fabs(change_difference(&a->change)), y = fabs(change_difference(&b->change));
    if (x != y) return x < y ? 1 : -1;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->program, b->program);
}

static char *name_of(const struct entry *entry) {
    bool unnamed = strncmp(entry->name + entry->length - !!entry->length, "+0x", 3) == 0;
    return xasprintf("%.*s%s", (int)entry->length - unnamed, entry->name,
                     unnamed ? " (no symbol)" : "");
}

static void find_changed(struct function_changes *changes, const struct comparison *comparison) {
    struct sampling sampling = {.comparison = comparison};
    add_side(&sampling, OLD);
    add_side(&sampling, NEW);
    struct entry *entries = sampling.entries;
    if (entries) qsort(entries, sampling.count, sizeof *entries, compare_entries);
    for (size_t first = 0, end = 0; entries && first < sampling.count; first = end) {
        while (end < sampling.count && compare_entries(&entries[first], &entries[end]) == 0) end++;
        struct function_change function =
            judge(&sampling, changes->pair, entries + first, entries + end);
        if (function.change.verdict != VERDICT_CHANGED) continue;
        function.name = name_of(&entries[first]);
        *APPEND(changes->items, changes->count) = function;
    }
    if (changes->items)
        qsort(changes->items, changes->count, sizeof *changes->items, by_difference);
    free(entries);
    free(sampling.by_run[OLD]);
    free(sampling.by_run[NEW]);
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
    if (!old || !new)
        changes.why_not = xasprintf(NOT_COMPARED "the %s run was made without --stacks.",
                                    side_names[old ? NEW : OLD]);
    else if (!pair || pair != compare_find(comparison, new))
        changes.why_not =
            xasprintf(NOT_COMPARED "the runs sampled unlike events: %s, then %s.", old, new);
    else if (lost_every_sample(old_runs) || lost_every_sample(new_runs))
        changes.why_not = xstrdup(NOT_COMPARED "a run lost all its samples.");
    else
        changes.pair = pair;
    if (changes.pair) find_changed(&changes, comparison);
    return changes;
}

void function_changes_destroy(struct function_changes *changes) {
    for (size_t i = 0; i < changes->count; i++) free(changes->items[i].name);
    free(changes->items);
    free(changes->why_not);
}
