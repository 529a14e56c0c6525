#include "report/runs/repeats.h"

#include <signal.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/runs/match.h"

static size_t add_to_tree(struct repeats *repeats, const struct process *process, size_t parent) {
    struct process *copy = run_add_process(repeats->joined);
    copy->parent = parent;
    copy->branch = process->branch;
    copy->pid = process->pid;
    copy->args = process->args;
    copy->joined_args = process->joined_args;
    copy->title = process->title;
    copy->cwd = process->cwd;
    repeats->same = xgrow(repeats->same, copy->id, repeats->count * sizeof *repeats->same);
    return copy->id;
}

static void join(struct repeats *repeats, size_t index) {
    const struct run *run = repeats->runs[index];
    size_t *ids = match_processes(run, repeats->joined);
    for (size_t i = 0; i < run->process_count; i++) {
        const struct process *process = run->processes[i];
        size_t parent = process->parent == NO_PARENT ? NO_PARENT : ids[process->parent];
        if (ids[i] == NO_MATCH) ids[i] = add_to_tree(repeats, process, parent);
        repeats->same[ids[i] * repeats->count + index] = process;
    }
    free(ids);
}

struct repeats *repeats_create(struct run *const *runs, size_t count) {
    struct repeats *repeats = xcalloc(1, sizeof *repeats);
    *repeats = (struct repeats){.runs = runs, .count = count, .tree = runs[0]};
    if (count == 1) return repeats;
    repeats->tree = repeats->joined = run_create();
    repeats->same = xcalloc(count, sizeof *repeats->same);
    for (size_t i = 0; i < count; i++) join(repeats, i);
    return repeats;
}

void repeats_destroy(struct repeats *repeats) {
    run_destroy(repeats->joined);
    free(repeats->same);
    free(repeats);
}

const struct process *repeats_process(const struct repeats *repeats, size_t id, size_t run) {
    return repeats->joined ? repeats->same[id * repeats->count + run]
                           : repeats->tree->processes[id];
}

enum fate repeats_fate(const struct process *process) {
    static const int faults[] = {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE};
    struct outcome outcome = process->exit;
    if (process->crash_depth) return FATE_CRASHED;
    for (size_t i = 0; outcome.kind == OUTCOME_SIGNAL && i < LENGTH(faults); i++)
        if (outcome.value == faults[i]) return FATE_CRASHED;
    if (outcome.kind != OUTCOME_UNKNOWN && outcome.value != 0) return FATE_FAILED;
    return process->flags & PROCESS_RUNNING ? FATE_RUNNING : FATE_FINE;
}

const struct process *repeats_example(const struct repeats *repeats, size_t id) {
    const struct process *example = repeats_process(repeats, id, 0);
    for (size_t run = 1; run < repeats->count; run++) {
        const struct process *process = repeats_process(repeats, id, run);
        if (!example || (process && repeats_fate(process) > repeats_fate(example)))
            example = process;
    }
    return example;
}

size_t repeats_presence(const struct repeats *repeats, size_t id) {
    size_t presence = 0;
    for (size_t run = 0; run < repeats->count; run++)
        presence += repeats_process(repeats, id, run) != NULL;
    return presence;
}
