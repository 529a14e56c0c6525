#include "tracer/stacks/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/sim_counts.h"
#include "tracer/stacks/functions/task_edges.h"
#include "tracer/stacks/runtime_advice.h"
#include "tracer/stacks/sampled_process.h"
#include "tracer/stacks/unwind/cursor.h"

struct stacks {
    struct run *run;
    struct stacks_options options;
    enum weight_unit weight_unit;
    struct code *code;
    struct cfi_cache *cfi;
    struct sampled_processes processes;
    bool paused;
};

struct stacks_task {
    struct sample_sink sink;
    struct stacks *stacks;
    struct sampled_process *owner;
    struct task_edges edges;
    pid_t tid;
};

struct stacks *stacks_create(struct run *run, struct stacks_options options) {
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->run = run;
    stacks->options = options;
    bool by_cost = sim_event_traits(run->sampled_event) & SIM_IN_CYCLES;
    stacks->weight_unit = by_cost ? WEIGHT_CYCLES : WEIGHT_MISSES;
    stacks->code = code_create(run);
    stacks->cfi = cfi_cache_create();
    stacks->processes =
        (struct sampled_processes){.run = run,
                                   .code = stacks->code,
                                   .sources = options.annotate ? source_lines_create(run) : NULL};
    return stacks;
}

void stacks_set_counting(struct stacks *stacks, bool on) {
    stacks->paused = !on;
}

void stacks_publish(struct stacks *stacks) {
    sampled_processes_publish(&stacks->processes);
    if (stacks->run->sampled_event) runtime_advice_give(stacks->run);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks) return;
    sampled_processes_clear(&stacks->processes);
    source_lines_destroy(stacks->processes.sources);
    cfi_cache_destroy(stacks->cfi);
    code_destroy(stacks->code);
    free(stacks);
}

static struct address_space space_of(const struct stacks_task *task, enum precision precision) {
    struct sampled_process *owner = task->owner;
    struct run *run = task->stacks->run;
    return (struct address_space){
        .code = task->stacks->code,
        .run = run,
        .tid = task->tid,
        .root = owner->root,
        .map = &owner->map,
        .generated = &owner->generated,
        .precision = precision,
        .may_ask_proc = !run->sim_engine || strcmp(run->sim_engine, "valgrind") != 0,
    };
}

static void on_mapping(void *context, const struct mapping *mapping) {
    struct stacks_task *task = context;
    code_map_add(&task->owner->map, task->stacks->run, mapping);
}

static void on_data_mapping(void *context, const struct mapping *mapping) {
    struct stacks_task *task = context;
    code_map_add(&task->owner->data_files, task->stacks->run, mapping);
}

static void on_site_totals(void *context, const struct allocation_site *site) {
    struct stacks_task *task = context;
    struct address_space space = space_of(task, PRECISION_FUNCTION);
    data_profile_update_site(&task->owner->data, data_target_of_site(&space, site), site);
    task->owner->unpublished = true;
}

static void on_lost(void *context, uint64_t samples) {
    struct stacks_task *task = context;
    if (task->stacks->paused) return;
    task->owner->histogram.lost_samples += samples;
    task->owner->unpublished = true;
}

static void on_sample(void *context, const struct sample *sample) {
    struct stacks_task *task = context;
    if (task->stacks->paused) return;
    struct sampled_process *owner = task->owner;
    struct address_space space = space_of(task, PRECISION_FUNCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->cfi, &space, sample, &stack);
    if (!stack.depth) {
        on_lost(task, 1);
        return;
    }
    const struct histogram_entry *entry = histogram_add(&owner->histogram, &stack, sample->weight);
    if (sample->access && task->stacks->options.data) {
        struct data_sample data = {
            .sample = sample,
            .target = data_target_of_sample(&space, &owner->data_files, sample),
            .unit = task->stacks->weight_unit,
            .tid = task->tid,
            .stack = entry,
        };
        data_profile_add(&owner->data, &data);
    }
    sampled_process_note_stack(&task->stacks->processes, owner);
}

static void on_edge(void *context, size_t number, uint64_t caller, uint64_t callee) {
    struct stacks_task *task = context;
    struct address_space space = space_of(task, PRECISION_FUNCTION);
    task_edges_add(&task->edges, number, &task->owner->functions, &space, caller, callee);
    sampled_process_note_stack(&task->stacks->processes, task->owner);
}

static void on_edge_counts(void *context, size_t number, const struct edge_counts *counts) {
    struct stacks_task *task = context;
    struct edge_counts growth;
    struct function_edge *edge = task_edges_update(&task->edges, number, counts, &growth);
    if (!edge || task->stacks->paused) return;
    function_table_add(&task->owner->functions, edge, &growth);
    for (size_t i = 0; i < SIM_COUNTS; i++) task->stacks->processes.counted[i] += growth.own[i];
    task->owner->unpublished = true;
}

static void on_edge_flaws(void *context, unsigned flaws) {
    struct stacks_task *task = context;
    task->owner->functions.flaws |= flaws;
    task->owner->unpublished = true;
}

static void keep_crash(struct stacks_task *task, const struct call_stack *stack) {
    struct sampled_process *owner = task->owner;
    if (owner->crash || !stack->depth) return;
    owner->crash = xcalloc(1, sizeof *owner->crash);
    *owner->crash = *stack;
    sampled_process_note_stack(&task->stacks->processes, owner);
}

static void on_crash(void *context, const struct sample *sample) {
    struct stacks_task *task = context;
    struct address_space space = space_of(task, PRECISION_INSTRUCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->cfi, &space, sample, &stack);
    keep_crash(task, &stack);
}

void stacks_task_crash(struct stacks_task *task) {
    struct code_map map = {0};
    code_map_read_proc(&map, task->stacks->run, task->tid);
    sampled_process_update_root(&task->stacks->processes, task->owner, task->tid);
    struct address_space space = space_of(task, PRECISION_INSTRUCTION);
    space.map = &map;
    struct call_stack stack;
    unwind_stopped(task->stacks->cfi, &space, &stack);
    keep_crash(task, &stack);
    code_map_clear(&map);
}

/* A simulator announces the mappings that a program starts with, and perf does not. */
static void begin_program(struct stacks_task *task) {
    struct run *run = task->stacks->run;
    if (!run->sampled_event) return;
    sampled_process_update_root(&task->stacks->processes, task->owner, task->tid);
    if (!run_is_simulated(run)) code_map_read_proc(&task->owner->map, run, task->tid);
}

struct stacks_task *stacks_task_create(struct stacks *stacks, struct process *process, pid_t tid) {
    struct sampled_process *owner = sampled_process_add_task(&stacks->processes, process);
    struct stacks_task *task = xcalloc(1, sizeof *task);
    *task = (struct stacks_task){
        .sink = {.mapping = on_mapping,
                 .sample = on_sample,
                 .lost = on_lost,
                 .crash = on_crash,
                 .data_mapping = on_data_mapping,
                 .site_totals = on_site_totals,
                 .edge = on_edge,
                 .edge_counts = on_edge_counts,
                 .edge_flaws = on_edge_flaws,
                 .context = task},
        .stacks = stacks,
        .owner = owner,
        .tid = tid,
    };
    if (owner->task_count == 1) begin_program(task);
    return task;
}

const struct sample_sink *stacks_task_sink(struct stacks_task *task) {
    return &task->sink;
}

void stacks_task_exec(struct stacks_task *task) {
    task->tid = task->owner->process->pid;
    sampled_process_end_program(&task->stacks->processes, task->owner);
    begin_program(task);
}

void stacks_task_destroy(struct stacks_task *task) {
    if (!task) return;
    sampled_process_remove_task(&task->stacks->processes, task->owner);
    task_edges_clear(&task->edges);
    free(task);
}
