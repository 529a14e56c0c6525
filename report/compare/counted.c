#include "report/compare/counted.h"

#include <math.h>
#include <string.h>

#include "base/sim_counts.h"
#include "report/figures/function_sums.h"

/* Counts have no sampling error, but two runs of one program still differ: in addresses, hash seeds
 * and the order of threads. Those move few instructions, and more misses, from one function to
 * another. The noise is a part of the function's count, a part of the run's, and roots of the
 * first.
 */
struct allowance {
    double of_function, of_run, roots;
};

static const struct allowance for_instructions = {
    .of_function = 0.004, .of_run = 0.003, .roots = 1};
static const struct allowance for_misses = {.of_function = 0.02, .of_run = 0.01, .roots = 10};

/* One program's functions on one side. */
struct graphs {
    struct function_sums all, *by_run;
    size_t run_count;
    const struct process **processes; /* of all runs */
    size_t process_count;
};

struct search {
    const struct comparison *comparison;
    const char *program;
    struct graphs sides[SIDES];
};

bool counted_on_both_sides(const struct comparison *comparison, const struct pair *pair) {
    for (enum side side = OLD; side < SIDES; side++) {
        const struct repeats *repeats = comparison->sides[side]->repeats;
        for (size_t run = 0; run < repeats->count; run++)
            if (!functions_are_counted(process_set_of_run(repeats->runs[run]),
                                       pair->metrics[side]->slot))
                return false;
    }
    return true;
}

static double mean_of_run(const struct search *search, const struct pair *pair, enum side side) {
    const struct row_figures *figures = search->comparison->sides[side];
    return sums_mean(figures, figures->total, pair->metrics[side]).number;
}

/* A cost grows in steps of up to a miss of every cache. */
static double allowance_of(const struct search *search, const struct pair *pair, double size) {
    const struct metric *metric = pair->metrics[NEW];
    const struct allowance *allowance =
        strcmp(metric->role, "instructions") == 0 ? &for_instructions : &for_misses;
    double run = fmax(mean_of_run(search, pair, OLD), mean_of_run(search, pair, NEW));
    return allowance->of_function * size + allowance->of_run * run +
           allowance->roots * sqrt(size * (metric->is_cost ? SIM_MEMORY_LATENCY : 1));
}

/* What a function may have had in the processes in which it was too slight to be kept. */
static double most_left_out(const struct search *search, const struct pair *pair,
                            const struct frame *frame, enum side side) {
    const struct graphs *graphs = &search->sides[side];
    const struct function_sum *function = function_sums_find(&graphs->all, frame);
    size_t kept = function ? function->entry_count : 0;
    if (kept >= graphs->process_count) return 0;
    double floors = 0, run = fmin(fmax(mean_of_run(search, pair, side), 0), (double)INT64_MAX);
    for (size_t i = 0; i < graphs->process_count; i++) {
        uint64_t process = graphs->processes[i]->own[pair->metrics[side]->slot].value;
        floors += (double)function_floors_of(process, (uint64_t)run).own;
    }
    return floors * (1 - (double)kept / (double)graphs->process_count) / (double)graphs->run_count;
}

static struct change judge(const struct search *search, const struct pair *pair,
                           const struct frame *frame) {
    struct change change = {.pair = pair};
    double deviations[SIDES];
    for (enum side side = OLD; side < SIDES; side++) {
        const struct graphs *graphs = &search->sides[side];
        double *by_run = xcalloc(graphs->run_count, sizeof *by_run);
        struct count sum = {.state = COUNT_EXACT};
        for (size_t run = 0; run < graphs->run_count; run++) {
            const struct function_sum *function = function_sums_find(&graphs->by_run[run], frame);
            if (!function) continue;
            by_run[run] = (double)function->counts.own[pair->metrics[side]->slot].value;
            count_add(&sum, function->counts.own[pair->metrics[side]->slot]);
        }
        deviations[side] = spread_of(by_run, graphs->run_count).deviation;
        change.values[side] = (struct value){
            .number = round((double)sum.value / (double)graphs->run_count), .state = sum.state};
        free(by_run);
    }
    double allowance =
        allowance_of(search, pair, fmax(change.values[OLD].number, change.values[NEW].number));
    change.noise = change_noise_given(search->comparison, allowance, deviations);
    change.verdict =
        fabs(change_difference(&change)) > change.noise ? VERDICT_CHANGED : VERDICT_NOISE;
    if (change.verdict == VERDICT_NOISE) return change;
    change.noise += most_left_out(search, pair, frame, change_difference(&change) > 0 ? OLD : NEW);
    if (fabs(change_difference(&change)) <= change.noise) change.verdict = VERDICT_NOISE;
    return change;
}

/* ---- The caller behind a library's function ---- */

/* A function's mean count under one caller: its own, or with its callees. */
static double under_caller(const struct graphs *graphs, const struct frame *callee,
                           const struct function_sum *caller, size_t event,
                           enum function_cost cost) {
    const struct function_sum *function = function_sums_find(&graphs->all, callee);
    for (const struct caller_sum *edge = function ? function->callers : NULL; edge;
         edge = edge->next)
        if (strcmp(edge->ends.caller->key, caller->key) == 0)
            return (double)(cost == COST_OWN ? edge->counts.own : edge->counts.total)[event].value /
                   (double)graphs->run_count;
    return 0;
}

/* The caller under which a function moved most in the change's direction, if that is at least half
 * of the change; else NULL. */
static const struct function_sum *main_caller(const struct search *search,
                                              const struct change *change,
                                              const struct frame *callee, enum function_cost cost) {
    enum side larger = change_difference(change) > 0 ? NEW : OLD;
    const struct function_sum *function = function_sums_find(&search->sides[larger].all, callee);
    const struct function_sum *found = NULL;
    double most = fabs(change_difference(change)) / 2;
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next) {
        if (edge->ends.caller == function) continue;
        double counts[SIDES];
        for (enum side side = OLD; side < SIDES; side++)
            counts[side] = under_caller(&search->sides[side], callee, edge->ends.caller,
                                        change->pair->metrics[side]->slot, cost);
        if (counts[larger] - counts[!larger] < most) continue;
        most = counts[larger] - counts[!larger];
        found = edge->ends.caller;
    }
    return found;
}

/* The user's function that leads to most of a library function's change; or NULL. */
static char *via_of(const struct search *search, const struct change *change,
                    const struct function_sum *function) {
    enum { MOST_LEVELS = 16 };
    if (!function->is_library) return NULL;
    for (int level = 0; function && function->is_library && level < MOST_LEVELS; level++)
        function =
            main_caller(search, change, function->frame, level ? COST_WITH_CALLEES : COST_OWN);
    /* What has no caller itself, as _start, leads to everything. */
    return function && function_is_users(function) && function->callers ? xstrdup(function->key)
                                                                        : NULL;
}

/* ---- Programs ---- */

static void find_in_program(struct function_changes *changes, const struct search *search,
                            const struct pair *lead) {
    const struct pair *instructions = compare_find(search->comparison, "instructions");
    for (enum side side = OLD; side < SIDES; side++) {
        for (const struct function_sum *function = search->sides[side].all.table; function;
             function = function->hh.next) {
            if (function_is_others(function->frame) ||
                (side == OLD && function_sums_find(&search->sides[NEW].all, function->frame)))
                continue;
            struct change change = judge(search, lead, function->frame);
            if (change.verdict != VERDICT_CHANGED && instructions)
                change = judge(search, instructions, function->frame);
            if (change.verdict != VERDICT_CHANGED) continue;
            *APPEND(changes->items, changes->count) =
                (struct function_change){.name = xstrdup(function->key),
                                         .via = via_of(search, &change, function),
                                         .program = search->program,
                                         .change = change,
                                         .size = fabs(change_difference(&change)) /
                                                 fmax(mean_of_run(search, change.pair, OLD), 1)};
        }
    }
}

struct member {
    const char *program;
    enum side side;
    size_t id;
};

static int by_program(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    int order = strcmp(a->program, b->program);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

static char *lasting_key(const struct frame *frame) {
    return function_lasting_name(frame->function);
}

static struct graphs graphs_create(const struct repeats *repeats, enum side side,
                                   const struct member *first, const struct member *end) {
    struct graphs graphs = {.all = function_sums_create(repeats->runs[0]),
                            .by_run = xcalloc(repeats->count, sizeof *graphs.by_run),
                            .run_count = repeats->count};
    graphs.all.key_of = lasting_key;
    for (size_t run = 0; run < repeats->count; run++) graphs.by_run[run] = graphs.all;
    for (const struct member *member = first; member < end; member++) {
        for (size_t run = 0; member->side == side && run < repeats->count; run++) {
            const struct process *process = repeats_process(repeats, member->id, run);
            if (!process) continue;
            *APPEND(graphs.processes, graphs.process_count) = process;
            function_sums_add(&graphs.all, process);
            function_sums_add(&graphs.by_run[run], process);
        }
    }
    return graphs;
}

static void graphs_destroy(struct graphs *graphs) {
    for (size_t run = 0; run < graphs->run_count; run++)
        function_sums_destroy(&graphs->by_run[run]);
    function_sums_destroy(&graphs->all);
    free(graphs->by_run);
    free((void *)graphs->processes);
}

void counted_find_changed(struct function_changes *changes, const struct comparison *comparison,
                          const struct pair *lead) {
    struct member *members = NULL;
    size_t count = 0;
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t id = 0; id < comparison->sides[side]->repeats->tree->process_count; id++)
            *APPEND(members, count) =
                (struct member){compare_program(comparison, side, id), side, id};
    if (members) qsort(members, count, sizeof *members, by_program);
    for (size_t first = 0, end = 0; first < count; first = end) {
        struct search search = {.comparison = comparison, .program = members[first].program};
        while (end < count && strcmp(members[end].program, search.program) == 0) end++;
        for (enum side side = OLD; side < SIDES; side++)
            search.sides[side] = graphs_create(comparison->sides[side]->repeats, side,
                                               members + first, members + end);
        find_in_program(changes, &search, lead);
        for (enum side side = OLD; side < SIDES; side++) graphs_destroy(&search.sides[side]);
    }
    free(members);
}
