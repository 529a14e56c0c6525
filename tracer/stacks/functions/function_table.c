#include "tracer/stacks/functions/function_table.h"

#include <sys/param.h>

struct function_edge *function_table_edge(struct function_table *table, struct edge_ends ends,
                                          uint64_t entry) {
    struct function_edge *edge;
    HASH_FIND(hh, table->edges, &ends, sizeof ends, edge);
    if (edge) {
        edge->has_more_entries |= edge->entry != entry;
        return edge;
    }
    edge = xcalloc(1, sizeof *edge);
    edge->ends = ends;
    edge->entry = entry;
    HASH_ADD(hh, table->edges, ends, sizeof ends, edge);
    return edge;
}

static void add_words(uint64_t *sums, const uint64_t *words) {
    for (size_t i = 0; i < SIM_COUNTS; i++) sums[i] += words[i];
}

void function_table_add(struct function_table *table, struct function_edge *edge,
                        const struct edge_counts *growth) {
    edge->counts.calls += growth->calls;
    edge->counts.jumps += growth->jumps;
    add_words(edge->counts.own, growth->own);
    add_words(edge->counts.total, growth->total);
    add_words(table->sums, growth->own);
}

void function_table_clear(struct function_table *table) {
    HASH_FREE_ALL(table->edges);
}

/* ---- Functions ---- */

struct function {
    uint32_t place;
    size_t index, caller_count;
    struct edge_counts counts; /* its jumps are among its calls */
    /* Of its edges from other functions. With several entries, one can be open inside another, and
     * the total may have some counts twice. */
    uint64_t entry;
    bool is_entered, has_more_entries, calls_others;
    UT_hash_handle hh;
};

static struct function *find_function(struct function **functions, uint32_t place) {
    struct function *function;
    HASH_FIND(hh, *functions, &place, sizeof place, function);
    if (function) return function;
    function = xcalloc(1, sizeof *function);
    function->place = place;
    function->index = HASH_COUNT(*functions);
    HASH_ADD(hh, *functions, place, sizeof place, function);
    return function;
}

static bool is_inner(const struct function_edge *edge) {
    return edge->ends.caller == edge->ends.callee;
}

/* A jump between two units of one function is no call. */
static uint64_t calls_of(const struct function_edge *edge) {
    return edge->counts.calls + (is_inner(edge) ? 0 : edge->counts.jumps);
}

static bool has_caller(const struct function_edge *edge) {
    return edge->ends.caller != NO_CALLER && (calls_of(edge) || !is_inner(edge));
}

static struct function *sum_functions(const struct function_table *table) {
    struct function *functions = NULL;
    for (const struct function_edge *edge = table->edges; edge; edge = edge->hh.next) {
        struct function *callee = find_function(&functions, edge->ends.callee);
        callee->counts.calls += calls_of(edge);
        callee->caller_count += has_caller(edge);
        add_words(callee->counts.own, edge->counts.own);
        if (is_inner(edge)) continue;
        add_words(callee->counts.total, edge->counts.total);
        callee->has_more_entries |=
            edge->has_more_entries || (callee->is_entered && callee->entry != edge->entry);
        callee->entry = edge->entry;
        callee->is_entered = true;
        if (has_caller(edge)) find_function(&functions, edge->ends.caller)->calls_others = true;
    }
    return functions;
}

/* ---- Shrinking ---- */

void function_table_set_floor(struct function_table *table, const struct run *run,
                              const uint64_t run_counts[SIM_COUNTS]) {
    const struct sim_event *sampled = sim_event_find(run->sampled_event);
    const enum sim_count leading[] = {SIM_INSTRUCTIONS, SIM_CYCLES,
                                      sampled ? sampled->count : SIM_INSTRUCTIONS};
    for (size_t i = 0; i < LENGTH(leading); i++) {
        enum sim_count count = leading[i];
        table->floors[count] = function_floors_of(table->sums[count], run_counts[count]);
    }
}

static bool is_slight(const struct function_table *table, const struct edge_counts *counts) {
    for (size_t i = 0; i < SIM_COUNTS; i++) {
        const struct function_floors *floors = &table->floors[i];
        if (floors->own && (counts->own[i] >= floors->own || counts->total[i] >= floors->total))
            return false;
    }
    return true;
}

static void copy_edge(struct function_table *table, struct edge_ends ends,
                      const struct function_edge *edge) {
    struct function_edge *copy = function_table_edge(table, ends, edge->entry);
    copy->has_more_entries |= edge->has_more_entries;
    function_table_add(table, copy, &edge->counts);
}

static struct function_table joined_by_name(const struct function_table *table, struct code *code) {
    struct function_table joined = {0};
    for (const struct function_edge *edge = table->edges; edge; edge = edge->hh.next) {
        struct edge_ends ends = edge->ends;
        if (ends.caller != NO_CALLER) ends.caller = code_function_of(code, ends.caller);
        ends.callee = code_function_of(code, ends.callee);
        copy_edge(&joined, ends, edge);
    }
    return joined;
}

/* A function that is kept has all its counts. Its slight callers become the other functions. */
static struct function_table shrunk(const struct function_table *table, struct code *code) {
    struct function_table joined = joined_by_name(table, code), kept = {.flaws = table->flaws};
    struct function *functions = sum_functions(&joined);
    uint32_t others = code_label(code, OTHER_FUNCTIONS);
    for (const struct function_edge *edge = joined.edges; edge; edge = edge->hh.next) {
        struct edge_ends ends = edge->ends;
        if (!calls_of(edge) && !edge->counts.own[SIM_INSTRUCTIONS] &&
            !edge->counts.total[SIM_INSTRUCTIONS])
            continue; /* outside every window of counting */
        if (ends.caller != NO_CALLER &&
            (is_slight(table, &find_function(&functions, ends.caller)->counts) ||
             (is_slight(table, &edge->counts) && !is_inner(edge))))
            ends.caller = others;
        if (is_slight(table, &find_function(&functions, ends.callee)->counts)) ends.callee = others;
        copy_edge(&kept, ends, edge);
    }
    memcpy(kept.floors, table->floors, sizeof kept.floors);
    HASH_FREE_ALL(functions);
    function_table_clear(&joined);
    return kept;
}

void function_table_shrink(struct function_table *table, struct code *code) {
    if (!table->edges) return;
    struct function_table kept = shrunk(table, code);
    function_table_clear(table);
    *table = kept;
}

/* ---- The record ---- */

struct publisher {
    struct run *run;
    const struct process *process;
    const struct function_table *table;
    const struct sim_event *events[MAX_EVENTS];
};

/* A function's count is no better than its process's, nor larger. */
static struct count *counts_of(const struct publisher *publisher, const uint64_t *words) {
    struct count *counts = run_counts(publisher->run);
    for (size_t i = 0; i < publisher->run->event_count; i++) {
        const struct count *whole = &publisher->process->own[i];
        counts[i] = (struct count){.state = whole->state, .reason = whole->reason};
        if (!count_known(*whole) || !publisher->events[i]) continue;
        enum sim_count count = publisher->events[i]->count;
        if ((int64_t)words[count] > 0)
            counts[i].value = MIN(words[count], publisher->table->sums[count]);
    }
    return counts;
}

static struct count *total_of(const struct publisher *publisher, const struct function *function,
                              const char *name) {
    const char *obstacle = strcmp(name, OTHER_FUNCTIONS) == 0 ? "they may call each other"
                           : publisher->table->flaws & EDGES_CALLERS_UNKNOWN
                               ? "the process was joined, or switches stacks"
                               : NULL;
    struct count *counts = counts_of(publisher, function->counts.total);
    for (struct count *count = counts; count < counts + publisher->run->event_count; count++) {
        if (obstacle) {
            *count = (struct count){.state = COUNT_NOT_COUNTED, .reason = obstacle};
        } else if (function->has_more_entries && function->calls_others &&
                   count->state == COUNT_EXACT) {
            count->state = COUNT_ESTIMATED;
            count->coverage = 1;
        }
    }
    return counts;
}

static struct function_counts describe(const struct publisher *publisher, const struct code *code,
                                       const struct function *function) {
    size_t depth;
    struct frame *frames = code_frames(code, &function->place, 1, &depth),
                 frame = frames[depth - 1];
    free(frames);
    return (struct function_counts){.frame = frame,
                                    .calls = function->counts.calls,
                                    .own = counts_of(publisher, function->counts.own),
                                    .total = total_of(publisher, function, frame.function)};
}

static void add_callers(const struct publisher *publisher, struct function *functions,
                        struct function_counts *list) {
    static const uint64_t nothing[SIM_COUNTS];
    for (const struct function_edge *edge = publisher->table->edges; edge; edge = edge->hh.next) {
        if (!has_caller(edge)) continue;
        const struct function *function = find_function(&functions, edge->ends.callee);
        struct function_counts *callee = &list[function->index];
        if (!callee->callers)
            callee->callers =
                run_alloc(publisher->run, function->caller_count * sizeof *callee->callers);
        ((struct function_caller *)callee->callers)[callee->caller_count++] =
            (struct function_caller){
                .function = find_function(&functions, edge->ends.caller)->index,
                .calls = calls_of(edge),
                .own = counts_of(publisher, edge->counts.own),
                .total = counts_of(publisher, is_inner(edge) ? nothing : edge->counts.total)};
    }
}

void function_table_publish(const struct function_table *table, struct code *code, struct run *run,
                            struct process *process) {
    process->functions = NULL;
    process->function_count = 0;
    if (table->flaws & EDGES_MISSING) {
        run_notice(run, "some processes have only sampled functions: the simulator had no room to "
                        "count them all");
        return;
    }
    if (!table->sums[SIM_INSTRUCTIONS]) return;
    struct function_table kept = shrunk(table, code);
    struct publisher publisher = {.run = run, .process = process, .table = &kept};
    for (size_t i = 0; i < run->event_count; i++)
        publisher.events[i] =
            sim_event_find(run->events[i].role ? run->events[i].role : run->events[i].name);

    struct function *functions = sum_functions(&kept);
    struct function_counts *list = run_alloc(run, HASH_COUNT(functions) * sizeof *list);
    for (const struct function *function = functions; function; function = function->hh.next)
        list[process->function_count++] = describe(&publisher, code, function);
    if (!(kept.flaws & EDGES_CALLERS_UNKNOWN)) add_callers(&publisher, functions, list);
    process->functions = list;
    HASH_FREE_ALL(functions);
    function_table_clear(&kept);
}
