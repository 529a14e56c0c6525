#include "tracer/stacks/stacks.h"

#include <stdlib.h>
#include <uthash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tracer/stacks/histogram.h"

/* A corrupt stack leads to unknown code in every sample, so /proc is asked only this often. */
enum { REFILL_INTERVAL_NS = 20 * 1000 * 1000 };

/* Lives while the process has tasks, and afterwards until it has been published. */
struct sampled_process {
    struct process *process;
    size_t task_count;
    struct space space;
    uint64_t next_refill_ns;
    struct histogram histogram;
    struct call_stack *crash;
    bool unpublished;
    UT_hash_handle hh;
};

struct stacks {
    struct run *run;
    struct stacks_options options;
    struct code *code;
    struct unwinder *unwinder;
    struct sampled_process *processes;
};

struct stacks_task {
    struct sample_sink sink;
    struct stacks *stacks;
    struct sampled_process *owner;
    pid_t tid;
};

struct stacks *(stacks_create)(struct run *run, struct stacks_options options) {
    struct stacks *stacks = xcalloc(1, sizeof *stacks);
    stacks->run = run;
    stacks->options = options;
    stacks->code = code_create(run);
    stacks->unwinder = unwinder_create(stacks->code);
    return stacks;
}

static void forget_process(struct stacks *stacks, struct sampled_process *owner) {
    HASH_DEL(stacks->processes, owner);
    space_clear(&owner->space);
    histogram_clear(&owner->histogram);
    free(owner->crash);
    free(owner);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks) return;
    struct sampled_process *owner, *next;
    HASH_ITER (hh, stacks->processes, owner, next) forget_process(stacks, owner);
    unwinder_destroy(stacks->unwinder);
    code_destroy(stacks->code);
    free(stacks);
}

static void publish_crash(struct stacks *stacks, const struct sampled_process *owner) {
    struct frame *frames = run_alloc(stacks->run, owner->crash->depth * sizeof *frames);
    for (size_t i = 0; i < owner->crash->depth; i++)
        frames[i] = *code_frame(stacks->code, owner->crash->places[i]);
    owner->process->crash = frames;
    owner->process->crash_depth = owner->crash->depth;
}

void stacks_publish(struct stacks *stacks) {
    code_name_places(stacks->code);
    struct sampled_process *owner, *next;
    HASH_ITER (hh, stacks->processes, owner, next) {
        if (!owner->unpublished) continue;
        owner->unpublished = false;
        if (owner->histogram.entries || owner->histogram.lost_samples)
            owner->process->profile =
                histogram_profile(&owner->histogram, stacks->code, stacks->run);
        if (owner->crash) publish_crash(stacks, owner);
        if (!owner->task_count) forget_process(stacks, owner);
    }
}

/* The simulator announces the program's mappings itself; /proc would add Valgrind's. */
static bool samples_natively(const struct stacks *stacks) {
    return stacks->run->sampled_event && !run_is_simulated(stacks->run);
}

static void fill_space(struct stacks_task *task) {
    space_fill(&task->owner->space, task->stacks->run, task->tid);
}

/* Catches up on mappings whose records were lost along with samples. */
static bool refill_space(struct stacks_task *task) {
    if (!samples_natively(task->stacks)) return false;
    uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (now_ns < task->owner->next_refill_ns) return false;
    task->owner->next_refill_ns = now_ns + REFILL_INTERVAL_NS;
    fill_space(task);
    return true;
}

static struct subject subject_of(const struct stacks_task *task, enum precision precision) {
    return (struct subject){task->tid, &task->owner->space, precision};
}

static void on_mapping(void *context, const struct mapping *mapping) {
    struct stacks_task *task = context;
    space_map(&task->owner->space, task->stacks->run, mapping);
}

static void on_sample(void *context, const struct sample *sample) {
    struct stacks_task *task = context;
    struct subject subject = subject_of(task, PRECISION_FUNCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->unwinder, &subject, sample, &stack);
    if (stack.met_unknown_code && refill_space(task))
        unwind_sample(task->stacks->unwinder, &subject, sample, &stack);
    if (stack.depth)
        histogram_add(&task->owner->histogram, &stack, sample->weight);
    else
        task->owner->histogram.lost_samples++;
    task->owner->unpublished = true;
}

static void on_lost(void *context, uint64_t samples) {
    struct stacks_task *task = context;
    task->owner->histogram.lost_samples += samples;
    task->owner->unpublished = true;
}

static void keep_crash(struct sampled_process *owner, const struct call_stack *stack) {
    if (owner->crash || !stack->depth) return;
    owner->crash = xcalloc(1, sizeof *owner->crash);
    *owner->crash = *stack;
    owner->unpublished = true;
}

static void on_crash(void *context, const struct sample *sample) {
    struct stacks_task *task = context;
    struct subject subject = subject_of(task, PRECISION_INSTRUCTION);
    struct call_stack stack;
    unwind_sample(task->stacks->unwinder, &subject, sample, &stack);
    keep_crash(task->owner, &stack);
}

void stacks_task_crash(struct stacks_task *task) {
    struct space space = {0};
    space_fill(&space, task->stacks->run, task->tid);
    struct subject subject = {task->tid, &space, PRECISION_INSTRUCTION};
    struct call_stack stack;
    unwind_stopped(task->stacks->unwinder, &subject, &stack);
    keep_crash(task->owner, &stack);
    space_clear(&space);
}

struct stacks_task *stacks_task_create(struct stacks *stacks, struct process *process, pid_t tid) {
    struct sampled_process *owner;
    HASH_FIND_PTR(stacks->processes, &process, owner);
    if (!owner) {
        owner = xcalloc(1, sizeof *owner);
        owner->process = process;
        HASH_ADD_PTR(stacks->processes, process, owner);
    }
    struct stacks_task *task = xcalloc(1, sizeof *task);
    *task = (struct stacks_task){
        .sink = {on_mapping, on_sample, on_lost, on_crash, task},
        .stacks = stacks,
        .owner = owner,
        .tid = tid,
    };
    if (owner->task_count++ == 0 && samples_natively(stacks)) fill_space(task);
    return task;
}

const struct sample_sink *stacks_task_sink(struct stacks_task *task) {
    return &task->sink;
}

void stacks_task_exec(struct stacks_task *task) {
    task->tid = task->owner->process->pid;
    task->owner->next_refill_ns = 0;
    space_clear(&task->owner->space);
    if (samples_natively(task->stacks)) fill_space(task);
}

void stacks_task_destroy(struct stacks_task *task) {
    if (!task) return;
    struct sampled_process *owner = task->owner;
    if (--owner->task_count == 0) {
        space_clear(&owner->space);
        if (!owner->unpublished) forget_process(task->stacks, owner);
    }
    free(task);
}
