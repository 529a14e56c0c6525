#include "tracer/stacks/stacks.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tracer/stacks/sampled_process.h"

/* A corrupt stack leads to unknown code in every sample, so /proc is asked only this often. */
enum { REFILL_INTERVAL_NS = 20 * 1000 * 1000 };

struct stacks {
    struct run *run;
    struct stacks_options options;
    enum weight_unit weight_unit;
    struct code *code;
    struct unwinder *unwinder;
    struct sampled_processes processes;
};

struct stacks_task {
    struct sample_sink sink;
    struct stacks *stacks;
    struct sampled_process *owner;
    pid_t tid;
};

struct stacks *stacks_create(struct run *run, struct stacks_options options) {
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->run = run;
    stacks->options = options;
    bool by_cost = run->sampled_event && strcmp(run->sampled_event, "memory-cost") == 0;
    stacks->weight_unit = by_cost ? WEIGHT_CYCLES : WEIGHT_MISSES;
    stacks->code = code_create(run);
    stacks->unwinder = unwinder_create(stacks->code);
    stacks->processes =
        (struct sampled_processes){.run = run,
                                   .code = stacks->code,
                                   .sources = options.annotate ? source_lines_create(run) : NULL};
    return stacks;
}

void stacks_publish(struct stacks *stacks) {
    sampled_processes_publish(&stacks->processes);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks) return;
    sampled_processes_clear(&stacks->processes);
    source_lines_destroy(stacks->processes.sources);
    unwinder_destroy(stacks->unwinder);
    code_destroy(stacks->code);
    free(stacks);
}

/* The simulator announces the program's mappings itself; /proc would add Valgrind's. */
static bool samples_natively(const struct stacks *stacks) {
    return stacks->run->sampled_event && !run_is_simulated(stacks->run);
}

static void read_mappings(struct stacks_task *task) {
    code_map_read_proc(&task->owner->map, task->stacks->run, task->tid);
}

/* Catches up on mappings whose records were lost along with samples. */
static bool reread_mappings(struct stacks_task *task) {
    if (!samples_natively(task->stacks)) return false;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < task->owner->next_refill_ns) return false;
    task->owner->next_refill_ns = now_ns + REFILL_INTERVAL_NS;
    read_mappings(task);
    return true;
}

static struct unwind_target target_of(const struct stacks_task *task, enum precision precision) {
    struct sampled_process *owner = task->owner;
    return (struct unwind_target){task->tid, owner->root, &owner->map, &owner->generated,
                                  precision};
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
    struct unwind_target target = target_of(task, PRECISION_FUNCTION);
    data_profile_update_site(&task->owner->data,
                             data_target_of_site(task->stacks->code, &target, site), site);
    task->owner->unpublished = true;
}

static void add_data_sample(struct stacks_task *task, const struct unwind_target *target,
                            const struct sample *sample, uint32_t place) {
    struct data_sample data = {
        .sample = sample,
        .target =
            data_target_of_sample(task->stacks->code, target, &task->owner->data_files, sample),
        .unit = task->stacks->weight_unit,
        .tid = task->tid,
        .place = place,
    };
    data_profile_add(&task->owner->data, &data);
}

static void on_sample(void *context, const struct sample *sample) {
    struct stacks_task *task = context;
    struct unwind_target target = target_of(task, PRECISION_FUNCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->unwinder, &target, sample, &stack);
    if (stack.met_unknown_code && reread_mappings(task))
        unwind_sample(task->stacks->unwinder, &target, sample, &stack);
    if (stack.depth)
        histogram_add(&task->owner->histogram, &stack, sample->weight);
    else
        task->owner->histogram.lost_samples++;
    if (stack.depth && sample->access && task->stacks->options.data)
        add_data_sample(task, &target, sample, stack.places[0]);
    sampled_process_note_stack(&task->stacks->processes, task->owner);
}

static void on_lost(void *context, uint64_t samples) {
    struct stacks_task *task = context;
    task->owner->histogram.lost_samples += samples;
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
    struct unwind_target target = target_of(task, PRECISION_INSTRUCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->unwinder, &target, sample, &stack);
    keep_crash(task, &stack);
}

void stacks_task_crash(struct stacks_task *task) {
    struct code_map map = {0};
    code_map_read_proc(&map, task->stacks->run, task->tid);
    sampled_process_update_root(&task->stacks->processes, task->owner, task->tid);
    struct unwind_target target = target_of(task, PRECISION_INSTRUCTION);
    target.map = &map;
    struct call_stack stack;
    unwind_stopped(task->stacks->unwinder, &target, &stack);
    keep_crash(task, &stack);
    code_map_clear(&map);
}

static void begin_program(struct stacks_task *task) {
    if (task->stacks->run->sampled_event)
        sampled_process_update_root(&task->stacks->processes, task->owner, task->tid);
    if (samples_natively(task->stacks)) read_mappings(task);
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
    free(task);
}
