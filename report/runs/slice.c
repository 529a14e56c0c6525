#include "report/runs/run.h"

#include <stdlib.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "report/runs/ranks.h"

struct member {
    size_t id; /* in the run */
    size_t slice_id;
    const struct interval_process *active; /* NULL for a mere ancestor */
    UT_hash_handle hh;
};

/* Before its first exec, a process has the command line that it was born with. */
static const struct args *args_at(const struct run *run, const struct process *process,
                                  uint64_t time_ns) {
    while (process->exec_count && process->execs[0].start_ns > time_ns) {
        if (process->joined_args) return process->joined_args;
        if (process->parent == NO_PARENT || ranks_is_branch(run->processes[process->parent]))
            return run->command;
        time_ns = process->start_ns;
        process = run->processes[process->parent];
    }
    size_t count = process->exec_count;
    while (count > 1 && process->execs[count - 1].start_ns > time_ns) count--;
    return count ? process->execs[count - 1].args : process->args;
}

static struct member *find(struct member *table, size_t id) {
    struct member *member;
    HASH_FIND(hh, table, &id, sizeof id, member);
    return member;
}

static struct member *add(struct run *slice, struct member **table, size_t id) {
    struct member *member = run_alloc(slice, sizeof *member);
    member->id = id;
    HASH_ADD(hh, *table, id, sizeof id, member);
    return member;
}

static int by_id(const struct member *a, const struct member *b) {
    return (a->id > b->id) - (a->id < b->id);
}

static struct member *find_members(struct run *slice, const struct run *run,
                                   const struct interval *interval, enum slice_members members) {
    struct member *table = NULL;
    for (size_t i = 0; i < interval->process_count; i++) {
        size_t id = interval->processes[i].id;
        struct member *member = find(table, id);
        (member ? member : add(slice, &table, id))->active = &interval->processes[i];
        while (members == SLICE_WITH_ANCESTORS && (id = run->processes[id]->parent) != NO_PARENT &&
               !find(table, id))
            add(slice, &table, id);
    }
    HASH_SORT(table, by_id);
    return table;
}

struct run *slice_create(const struct run *run, const struct interval *interval,
                         enum slice_members members) {
    struct run *slice = run_create();
    for (size_t i = 0; i < run->event_count; i++)
        *APPEND(slice->events, slice->event_count) =
            (struct event){.name = run->events[i].name, .role = run->events[i].role};
    slice->scope = run->scope;
    slice->simulated = run->simulated;
    slice->breakdown = run->breakdown;
    slice->fast = run->fast;
    slice->totals = interval->totals;

    struct member *table = find_members(slice, run, interval, members);
    for (struct member *member = table; member; member = member->hh.next) {
        const struct process *process = run->processes[member->id];
        struct process *copy = run_add_process(slice);
        member->slice_id = copy->id;
        if (members == SLICE_WITH_ANCESTORS && process->parent != NO_PARENT)
            copy->parent = find(table, process->parent)->slice_id;
        copy->branch = process->branch;
        copy->pid = process->pid;
        copy->args = args_at(run, process, interval->end_ns);
        /* The title and the directory are those of the last exec. */
        if (!process->exec_count ||
            process->execs[process->exec_count - 1].start_ns <= interval->end_ns) {
            copy->title = process->title;
            copy->cwd = process->cwd;
        }
        copy->cpu_ns = member->active ? member->active->cpu_ns : 0;
        if (member->active) copy->own = member->active->own;
    }
    HASH_CLEAR(hh, table);
    return slice;
}
