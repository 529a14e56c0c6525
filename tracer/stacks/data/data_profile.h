/* One process's samples, summed by the data that they fell on. */
#pragma once

#include "tracer/stacks/data/data_target.h"
#include "tracer/stacks/data/evidence.h"
#include "tracer/stacks/histogram.h"

/* Zeroed, it is empty. */
struct data_profile {
    struct data_entry *entries;
    struct data_access *accesses; /* the samples of one call stack on one entry */
    struct contender *contenders; /* who met false sharing, and on which line */
    uint32_t image;               /* raise it at an exec, after which sites count from 0 again */
};

/* A sample that has an `access`, and what has been worked out about it. */
struct data_sample {
    const struct sample *sample;
    struct data_target target;
    enum weight_unit unit;
    pid_t tid;
    const struct histogram_entry *stack;
};

void data_profile_add(struct data_profile *profile, const struct data_sample *sample);

/* Takes the later figures of a site. One with no sample counts only if it is merged with another.
 */
void data_profile_update_site(struct data_profile *profile, struct data_target target,
                              const struct allocation_site *site);

/* Replaces the process's data objects. Its profile must be up to date. */
void data_profile_publish(struct data_profile *profile, const struct code *code, struct run *run,
                          struct process *process);
void data_profile_clear(struct data_profile *profile);
