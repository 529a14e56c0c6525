/* The leading functions of some processes: by their counts where the simulator has made those, and
 * else by their samples. Source lines always come from samples. */
#pragma once

#include "report/figures/function_sums.h"

struct function_row {
    struct hot_function hot;
    /* The rest is for a counted list. A row that is the samples' estimate of a part of a function,
     * such as _int_malloc via one of malloc's callers, has no counts. */
    struct count *counts; /* with or without callees, as its share is */
    uint64_t calls;
};

struct function_list {
    struct function_row *rows; /* the largest share first */
    size_t count;
    bool counted;
};

#define NO_FUNCTION_EVENT SIZE_MAX

/* The index of the event by which counted functions are ranked: estimated-cycles if the run has it,
 * and else the sampled one. */
size_t function_list_event(const struct run *run);
size_t function_list_sampled_event(const struct run *run);

bool function_list_is_counted(const struct run *run, struct process_set processes,
                              enum function_cost cost);

/* What the processes have of the event that ranks their functions. */
uint64_t function_list_weight(const struct run *run, struct process_set processes, bool counted);

struct function_list function_list_create(const struct run *run, struct process_set processes,
                                          enum function_cost cost);
void function_list_destroy(struct function_list *list);
