#include "report/figures/function_list.h"

#include <string.h>
#include <sys/param.h>

/* A library function's callers with less than this part of all the events share one row. */
static const double least_share_of_via = 0.01;

static size_t event_named(const struct run *run, const char *name) {
    for (size_t i = 0; name && i < run->event_count; i++)
        if (strcmp(run->events[i].name, name) == 0 ||
            (run->events[i].role && strcmp(run->events[i].role, name) == 0))
            return i;
    return NO_FUNCTION_EVENT;
}

size_t function_list_sampled_event(const struct run *run) {
    return event_named(run, run->sampled_event);
}

size_t function_list_event(const struct run *run) {
    size_t cycles = event_named(run, "estimated-cycles");
    return cycles != NO_FUNCTION_EVENT ? cycles : function_list_sampled_event(run);
}

/* A program that switches stacks has none. */
static bool has_totals(struct process_set processes, size_t event) {
    for (size_t i = 0; i < processes.count; i++)
        for (size_t j = 0; j < processes.items[i]->function_count; j++) {
            const struct function_counts *function = &processes.items[i]->functions[j];
            if (!count_known(function->total[event]) && !function_is_others(&function->frame))
                return false;
        }
    return true;
}

bool function_list_is_counted(const struct run *run, struct process_set processes,
                              enum function_cost cost) {
    size_t event = function_list_event(run);
    return event != NO_FUNCTION_EVENT && functions_are_counted(processes, event) &&
           (cost == COST_OWN || has_totals(processes, event));
}

uint64_t function_list_weight(const struct run *run, struct process_set processes, bool counted) {
    return counted ? functions_sum(processes, function_list_event(run))
                   : profile_totals_of(processes).weight;
}

/* ---- Counted rows ---- */

/* The sampled rows of one compiled function, the heaviest first. */
struct sampled_parts {
    const struct hot_function **items;
    size_t count;
};

struct builder {
    struct function_list *list;
    struct function_sums sums;
    struct sampled_parts *parts; /* by a function's index */
    enum function_cost cost;
    size_t event;
    bool event_is_sampled, has_callers;
    double whole;
};

static const struct count *counts_of(const struct builder *builder,
                                     const struct call_counts *counts) {
    return builder->cost == COST_OWN ? counts->own : counts->total;
}

static double share_of(const struct builder *builder, const struct count *counts) {
    return (double)counts[builder->event].value / builder->whole;
}

/* Its site is the heaviest of the samples', or else the function's first line. */
static struct function_row *add_row(const struct builder *builder,
                                    const struct function_sum *function,
                                    const struct call_counts *counts) {
    const struct sampled_parts *parts = &builder->parts[function->index];
    size_t size = builder->sums.event_count * sizeof(struct count);
    struct function_row *row = APPEND(builder->list->rows, builder->list->count);
    row->counts = memcpy(xcalloc(1, size), counts_of(builder, counts), size);
    row->calls = counts->calls;
    row->hot = (struct hot_function){
        .function = parts->count ? parts->items[0]->function : function->frame,
        .frame = parts->count ? parts->items[0]->frame : function->frame,
        .compiled = function->frame,
        .share = share_of(builder, row->counts),
        .own_share = share_of(builder, counts->own),
    };
    return row;
}

static bool has_own_row(const struct builder *builder, const struct caller_sum *edge) {
    return builder->cost == COST_OWN && builder->has_callers && edge->ends.callee->is_library &&
           function_is_users(edge->ends.caller) &&
           share_of(builder, edge->counts.own) >= least_share_of_via;
}

static void note_callers(const struct builder *builder, struct hot_function *hot,
                         const struct function_sum *function) {
    const struct sampled_parts *parts = &builder->parts[function->index];
    if (!builder->has_callers) {
        if (!parts->count) return;
        memcpy(hot->callers, parts->items[0]->callers, sizeof hot->callers);
        hot->caller_count = parts->items[0]->caller_count;
        return;
    }
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next) {
        double share = share_of(builder, counts_of(builder, &edge->counts)) / hot->share;
        if (!(share > 0) || has_own_row(builder, edge) ||
            function_is_others(edge->ends.caller->frame))
            continue;
        size_t at = hot->caller_count;
        for (; at > 0 && hot->callers[at - 1].share < share; at--)
            if (at < HOT_CALLERS) hot->callers[at] = hot->callers[at - 1];
        if (at == HOT_CALLERS) continue;
        hot->callers[at].function = edge->ends.caller->frame->function;
        hot->callers[at].share = MIN(share, 1);
        hot->caller_count = MIN(hot->caller_count + 1, HOT_CALLERS);
    }
}

static void add_via(const struct builder *builder, const struct caller_sum *edge) {
    const struct sampled_parts *parts = &builder->parts[edge->ends.callee->index];
    struct hot_function *hot = &add_row(builder, edge->ends.callee, &edge->counts)->hot;
    hot->via_function = hot->via = edge->ends.caller->frame;
    for (size_t i = parts->count; i-- > 0;) {
        const struct hot_function *part = parts->items[i];
        if (part->via && strcmp(part->via_function->function, hot->via_function->function) == 0)
            hot->via = part->via;
    }
}

/* A row for each heavy caller that has one of its own, and a row for the rest. */
static void add_exact_rows(const struct builder *builder, const struct function_sum *function) {
    size_t size = builder->sums.event_count * sizeof(struct count);
    struct call_counts rest = function->counts;
    rest.own = memcpy(xcalloc(1, size), rest.own, size);
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next) {
        if (!has_own_row(builder, edge)) continue;
        add_via(builder, edge);
        rest.calls -= MIN(rest.calls, edge->counts.calls);
        for (size_t i = 0; i < builder->sums.event_count; i++)
            rest.own[i].value -= MIN(rest.own[i].value, edge->counts.own[i].value);
    }
    if (counts_of(builder, &rest)[builder->event].value)
        note_callers(builder, &add_row(builder, function, &rest)->hot, function);
    free(rest.own);
}

/* Counts know only direct callers. Samples also know which function of the user's led to the call,
 * and what of the user's was inlined into a library's function. */
static bool needs_samples(const struct builder *builder, const struct function_sum *function) {
    const struct sampled_parts *parts = &builder->parts[function->index];
    if (builder->cost != COST_OWN || !function->is_library || !builder->event_is_sampled)
        return false;
    double indirect = share_of(builder, function->counts.own);
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next)
        if (builder->has_callers && function_is_users(edge->ends.caller))
            indirect -= share_of(builder, edge->counts.own);
    for (size_t i = 0; i < parts->count; i++) {
        const struct hot_function *part = parts->items[i];
        bool is_inlined = strcmp(part->function->function, function->frame->function) != 0;
        if (is_inlined ? parts->count > 1 : part->via && indirect >= least_share_of_via)
            return true;
    }
    return false;
}

static void add_estimated_rows(const struct builder *builder, const struct function_sum *function) {
    const struct sampled_parts *parts = &builder->parts[function->index];
    double sampled = 0;
    for (size_t i = 0; i < parts->count; i++) sampled += parts->items[i]->share;
    for (size_t i = 0; i < parts->count && sampled > 0; i++) {
        struct hot_function *hot = &APPEND(builder->list->rows, builder->list->count)->hot;
        *hot = *parts->items[i];
        hot->share = hot->own_share =
            share_of(builder, function->counts.own) * hot->share / sampled;
    }
}

/* NULL if most of its total came under no caller. */
static const struct function_sum *main_caller(const struct function_sum *function, size_t event) {
    const struct function_sum *caller = NULL;
    uint64_t most = function_uncalled(function, event);
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next) {
        if (edge->counts.total[event].value <= most) continue;
        most = edge->counts.total[event].value;
        caller = edge->ends.caller;
    }
    return caller;
}

/* Marks the frames around main or a thread's function: a task's first function, and the few of the
 * C library's by which that leads to one of the user's. */
static void mark_startup(const struct builder *builder, const struct function_sum *users,
                         bool *marks) {
    enum { MOST_LEVELS = 4 };
    const struct function_sum *chain[MOST_LEVELS], *caller = main_caller(users, builder->event);
    size_t length = 0;
    for (; caller && length < MOST_LEVELS; caller = main_caller(caller, builder->event)) {
        if (length && !chain[length - 1]->is_library) return;
        chain[length++] = caller;
    }
    if (caller || length < 2) return;
    while (length) marks[chain[--length]->index] = true;
}

/* Of equals, a caller comes before its callee, which has more of its own. */
static int by_share(const void *left, const void *right) {
    const struct hot_function *a = &((const struct function_row *)left)->hot,
                              *b = &((const struct function_row *)right)->hot;
    if (a->share != b->share) return a->share < b->share ? 1 : -1;
    if (a->own_share != b->own_share) return a->own_share < b->own_share ? -1 : 1;
    return strcmp(a->function->function, b->function->function);
}

static void add_counted_rows(struct builder *builder, const struct hot_function *sampled,
                             size_t sampled_count) {
    size_t function_count = HASH_COUNT(builder->sums.table);
    builder->parts = xcalloc(function_count, sizeof *builder->parts);
    for (size_t i = 0; i < sampled_count; i++) {
        const struct function_sum *function =
            function_sums_find(&builder->sums, sampled[i].compiled);
        if (!function) continue;
        struct sampled_parts *parts = &builder->parts[function->index];
        *APPEND(parts->items, parts->count) = &sampled[i];
    }
    bool *is_startup = xcalloc(function_count, sizeof *is_startup);
    for (const struct function_sum *function = builder->sums.table; function;
         function = function->hh.next)
        if (builder->cost == COST_WITH_CALLEES && function_is_users(function))
            mark_startup(builder, function, is_startup);
    for (const struct function_sum *function = builder->sums.table; function;
         function = function->hh.next) {
        if (function_is_others(function->frame) || is_startup[function->index]) continue;
        (needs_samples(builder, function) ? add_estimated_rows : add_exact_rows)(builder, function);
    }
    struct function_list *list = builder->list;
    if (list->rows) qsort(list->rows, list->count, sizeof *list->rows, by_share);
    for (size_t i = 0; i < function_count; i++) free((void *)builder->parts[i].items);
    free(builder->parts);
    free(is_startup);
}

static struct function_list counted_list(const struct run *run, struct process_set processes,
                                         enum function_cost cost) {
    struct function_list list = {.counted = true};
    struct builder builder = {
        .list = &list,
        .sums = function_sums_create(run),
        .cost = cost,
        .event = function_list_event(run),
        .event_is_sampled = function_list_event(run) == function_list_sampled_event(run),
        .has_callers = has_totals(processes, function_list_event(run)),
        .whole = (double)MAX(function_list_weight(run, processes, true), 1),
    };
    for (size_t i = 0; i < processes.count; i++)
        function_sums_add(&builder.sums, processes.items[i]);
    size_t sampled_count;
    struct hot_function *sampled = profile_rank_compiled(processes, cost, &sampled_count);
    add_counted_rows(&builder, sampled, sampled_count);
    free(sampled);
    function_sums_destroy(&builder.sums);
    return list;
}

/* ---- Either kind ---- */

static struct function_list sampled_list(struct process_set processes, enum function_cost cost) {
    size_t most = 0;
    for (size_t i = 0; i < processes.count; i++) {
        const struct profile *profile = processes.items[i]->profile;
        if (profile) most += profile->frame_count + profile->stack_count;
    }
    struct hot_function *top = xcalloc(most, sizeof *top);
    struct function_list list = {.count = profile_rank(processes, cost, top, most)};
    list.rows = xcalloc(list.count, sizeof *list.rows);
    for (size_t i = 0; i < list.count; i++) list.rows[i].hot = top[i];
    free(top);
    return list;
}

struct function_list function_list_create(const struct run *run, struct process_set processes,
                                          enum function_cost cost) {
    return function_list_is_counted(run, processes, cost) ? counted_list(run, processes, cost)
                                                          : sampled_list(processes, cost);
}

void function_list_destroy(struct function_list *list) {
    for (size_t i = 0; i < list->count; i++) free(list->rows[i].counts);
    free(list->rows);
}
