#include "report/figures/function_sums.h"

#include <string.h>
#include <sys/param.h>

/* A script may run thousands of tiny processes, so those keep only a few functions. */
struct function_floors function_floors_of(uint64_t process, uint64_t run) {
    enum { PARTS_OF_RUN = 10000, PARTS_OF_PROCESS = 1000, TINY = 10000, PARTS_OF_TINY = 50 };
    uint64_t own = MAX(process / PARTS_OF_PROCESS, MIN(TINY, process / PARTS_OF_TINY));
    own = 1 + MIN(own, run / PARTS_OF_RUN);
    return (struct function_floors){own, 10 * own};
}

bool functions_are_counted(struct process_set processes, size_t event) {
    bool any = false;
    for (size_t i = 0; i < processes.count; i++) {
        const struct process *process = processes.items[i];
        bool counted = process->function_count && count_known(process->functions[0].own[event]);
        if (process->profile && !counted) return false;
        any |= counted;
    }
    return any;
}

uint64_t functions_sum(struct process_set processes, size_t event) {
    uint64_t sum = 0;
    for (size_t i = 0; i < processes.count; i++)
        for (size_t j = 0; j < processes.items[i]->function_count; j++)
            sum += processes.items[i]->functions[j].own[event].value;
    return sum;
}

static char *name_and_object(const struct frame *frame) {
    return xasprintf("%s\n%s", frame->function, frame->object ? frame->object : "");
}

struct function_sums function_sums_create(const struct run *run) {
    return (struct function_sums){.event_count = run->event_count, .key_of = name_and_object};
}

void function_sums_destroy(struct function_sums *sums) {
    for (struct function_sum *function = sums->table; function; function = function->hh.next) {
        free(function->key);
        free(function->counts.own);
    }
    for (struct caller_sum *edge = sums->edges; edge; edge = edge->hh.next) free(edge->counts.own);
    HASH_FREE_ALL(sums->table);
    HASH_FREE_ALL(sums->edges);
}

static struct call_counts no_counts(const struct function_sums *sums) {
    struct count *both = xcalloc(2 * sums->event_count, sizeof *both);
    return (struct call_counts){.own = both, .total = both + sums->event_count};
}

static void add_counts(const struct function_sums *sums, struct call_counts *sum,
                       struct call_counts part) {
    sum->calls += part.calls;
    counts_add(sum->own, part.own, sums->event_count);
    counts_add(sum->total, part.total, sums->event_count);
}

struct function_sum *function_sums_find(const struct function_sums *sums,
                                        const struct frame *frame) {
    char *key = sums->key_of(frame);
    struct function_sum *function;
    HASH_FIND_STR(sums->table, key, function);
    free(key);
    return function;
}

static struct function_sum *function_for(struct function_sums *sums, const struct frame *frame) {
    struct function_sum *function = function_sums_find(sums, frame);
    if (function) return function;
    function = xcalloc(1, sizeof *function);
    *function = (struct function_sum){.frame = frame,
                                      .key = sums->key_of(frame),
                                      .index = HASH_COUNT(sums->table),
                                      .is_library = profile_is_library_source(frame),
                                      .counts = no_counts(sums)};
    HASH_ADD_KEYPTR(hh, sums->table, function->key, strlen(function->key), function);
    return function;
}

static struct caller_sum *edge_for(struct function_sums *sums, struct function_sum *caller,
                                   struct function_sum *callee) {
    uint64_t key = (uint64_t)caller->index << 32 | callee->index;
    struct caller_sum *edge;
    HASH_FIND(hh, sums->edges, &key, sizeof key, edge);
    if (edge) return edge;
    edge = xcalloc(1, sizeof *edge);
    *edge = (struct caller_sum){
        .ends = {caller, callee}, .key = key, .counts = no_counts(sums), .next = callee->callers};
    callee->callers = edge;
    HASH_ADD(hh, sums->edges, key, sizeof key, edge);
    return edge;
}

void function_sums_add(struct function_sums *sums, const struct process *process) {
    struct function_sum **found = xcalloc(process->function_count, sizeof(struct function_sum *));
    for (size_t i = 0; i < process->function_count; i++)
        found[i] = function_for(sums, &process->functions[i].frame);
    for (size_t i = 0; i < process->function_count; i++) {
        const struct function_counts *function = &process->functions[i];
        found[i]->entry_count++;
        add_counts(sums, &found[i]->counts,
                   (struct call_counts){function->calls, function->own, function->total});
        for (size_t j = 0; j < function->caller_count; j++) {
            const struct function_caller *caller = &function->callers[j];
            add_counts(sums, &edge_for(sums, found[caller->function], found[i])->counts,
                       (struct call_counts){caller->calls, caller->own, caller->total});
        }
    }
    free((void *)found);
}

bool function_is_others(const struct frame *frame) {
    return strcmp(frame->function, OTHER_FUNCTIONS) == 0;
}

bool function_is_users(const struct function_sum *function) {
    return !function->is_library && function->frame->function[0] != '[';
}

uint64_t function_uncalled(const struct function_sum *function, size_t event) {
    uint64_t rest = function->counts.total[event].value;
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next)
        rest -= MIN(rest, edge->counts.total[event].value);
    return rest;
}
