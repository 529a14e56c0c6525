/* What is kept about each process between its samples, and how it is published in the record. */
#pragma once

#include "base/hash_table.h"
#include "tracer/stacks/data/data_profile.h"
#include "tracer/stacks/functions/function_table.h"
#include "tracer/stacks/histogram.h"
#include "tracer/stacks/names/perf_map.h"
#include "tracer/stacks/source_lines.h"

/* Lives while the process has tasks, and afterwards until it has been published. */
struct sampled_process {
    struct process *process;
    size_t task_count;
    /* Only a process that has tasks counts as a user of its root. When the last user goes, the
     * others' pointers are cleared. */
    struct process_root *root;
    struct code_map map, data_files;
    struct generated_code generated;
    struct perf_map_writer perf_map_writer; /* known once there is generated code */
    struct histogram histogram;
    struct function_table functions;
    struct data_profile data;
    struct call_stack *crash;
    bool unpublished;
    UT_hash_handle hh;
};

/* Set the first three; the rest start as zeroes. */
struct sampled_processes {
    struct run *run;
    struct code *code;
    struct source_lines *sources; /* NULL without --annotate */
    struct process_roots roots;
    struct sampled_process *table;
    uint64_t counted[SIM_COUNTS]; /* in the functions of all processes so far */
};

void sampled_processes_publish(struct sampled_processes *all);
void sampled_processes_clear(struct sampled_processes *all);

/* Each task adds itself to its process, and removes itself when its last samples are in. */
struct sampled_process *sampled_process_add_task(struct sampled_processes *all,
                                                 struct process *process);
void sampled_process_remove_task(struct sampled_processes *all, struct sampled_process *owner);

/* Takes the root that the task has now. */
void sampled_process_update_root(struct sampled_processes *all, struct sampled_process *owner,
                                 pid_t tid);

/* After each new stack, while /proc still knows the process. */
void sampled_process_note_stack(const struct sampled_processes *all, struct sampled_process *owner);

/* At an exec: forgets the mappings, and names the generated code. */
void sampled_process_end_program(struct sampled_processes *all, struct sampled_process *owner);
