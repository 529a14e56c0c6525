/* The counted functions of several processes as one call graph. */
#pragma once

#include "base/hash_table.h"
#include "report/figures/profile.h"

/* The entry of a process's `functions` that sums those which are too slight to be kept. */
#define OTHER_FUNCTIONS "[other functions]"

/* A function is kept if it reaches either, without or with its callees. Neither is 0. */
struct function_floors {
    uint64_t own, total;
};

/* Given the process's and the run's count of an event. */
struct function_floors function_floors_of(uint64_t process, uint64_t run);

/* As in struct function_counts. */
struct call_counts {
    uint64_t calls;
    struct count *own, *total;
};

struct caller_sum {
    struct {
        struct function_sum *caller, *callee;
    } ends;
    uint64_t key; /* their indexes */
    struct call_counts counts;
    struct caller_sum *next; /* with the same callee */
    UT_hash_handle hh;
};

struct function_sum {
    const struct frame *frame;
    char *key;
    size_t index;       /* in the order of the table */
    size_t entry_count; /* in the processes that were added */
    bool is_library;
    struct call_counts counts;
    struct caller_sum *callers;
    UT_hash_handle hh;
};

struct function_sums {
    size_t event_count;
    /* Returns a text that is the same for functions that are to be summed, to be freed here. */
    char *(*key_of)(const struct frame *);
    struct function_sum *table;
    struct caller_sum *edges;
};

/* Whether some of the processes have counted this event by function, and none has only samples. */
bool functions_are_counted(struct process_set processes, size_t event);

/* Of the own counts of all their functions. */
uint64_t functions_sum(struct process_set processes, size_t event);

/* An empty graph, in which a function is known by its name and its object. */
struct function_sums function_sums_create(const struct run *run);
void function_sums_destroy(struct function_sums *sums);

void function_sums_add(struct function_sums *sums, const struct process *process);

/* NULL if there is none. */
struct function_sum *function_sums_find(const struct function_sums *sums,
                                        const struct frame *frame);

bool function_is_others(const struct frame *frame);

/* Whether it is the program's own, and has a name or an offset. */
bool function_is_users(const struct function_sum *function);

/* The part of its total that came under no caller, as that of a thread's first function does. */
uint64_t function_uncalled(const struct function_sum *function, size_t event);
