/* The sampled stacks of both sides, and whether some of them changed by more than chance. */
#pragma once

#include "report/compare/change.h"

struct sampled_stack {
    const struct profile *profile;
    const struct stack *stack;
    const char *program; /* what its process is called on the new side, if it is there */
    enum side side;
    size_t run;
    double events;  /* its weight, with a like part of the lost samples */
    double squares; /* the sum of the squares of its samples' weights, scaled alike */
};

struct sampling {
    const struct comparison *comparison;
    struct sampled_stack *stacks;
    size_t count;
    double periods[SIDES]; /* the mean events per sample; 0 without samples */
    double events[SIDES];  /* of all stacks in all runs */
    double *by_run[SIDES]; /* scratch for sampling_judge */
};

struct sampling *sampling_create(const struct comparison *comparison);
void sampling_destroy(struct sampling *sampling);

/* How the events of the stacks from `first` up to `end`, in any order, changed. */
struct change sampling_judge(struct sampling *sampling, const struct pair *pair,
                             const struct sampled_stack *first, const struct sampled_stack *end);
