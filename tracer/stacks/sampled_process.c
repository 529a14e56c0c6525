#include "tracer/stacks/sampled_process.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static void forget_process(struct sampled_processes *all, struct sampled_process *owner) {
    HASH_DEL(all->table, owner);
    code_map_clear(&owner->map);
    code_map_clear(&owner->data_files);
    if (owner->task_count) process_root_release(&all->roots, owner->root);
    data_profile_clear(&owner->data);
    free(owner->generated.places.items);
    histogram_clear(&owner->histogram);
    function_table_clear(&owner->functions);
    free(owner->crash);
    free(owner);
}

void sampled_processes_clear(struct sampled_processes *all) {
    struct sampled_process *owner, *next;
    HASH_ITER (hh, all->table, owner, next) forget_process(all, owner);
}

void sampled_process_note_stack(const struct sampled_processes *all,
                                struct sampled_process *owner) {
    const struct process *process = owner->process;
    owner->unpublished = true;
    if (!owner->generated.places.count || owner->perf_map_writer.pid) return;
    owner->perf_map_writer = perf_map_writer_of(process->pid);
    if (!(process->flags & PROCESS_ATTACHED))
        owner->perf_map_writer.started_unix_ns =
            all->run->started_unix_ns + (int64_t)process->start_ns;
}

static void name_generated_code(struct sampled_processes *all, struct sampled_process *owner) {
    if (!owner->generated.places.count) return;
    queries_sort(&owner->generated.places);
    perf_map_find(all->run, owner->root, &owner->perf_map_writer, &owner->generated.places);
}

static void publish_crash(struct sampled_processes *all, const struct sampled_process *owner) {
    size_t depth;
    struct frame *frames =
        code_frames(all->code, owner->crash->places, owner->crash->depth, &depth);
    size_t size = depth * sizeof *frames;
    owner->process->crash = memcpy(run_alloc(all->run, size), frames, size);
    owner->process->crash_depth = depth;
    free(frames);
}

/* code_name_places must have been called. */
static void publish_process(struct sampled_processes *all, struct sampled_process *owner) {
    struct process *process = owner->process;
    owner->unpublished = false;
    name_generated_code(all, owner);
    if (owner->histogram.entries || owner->histogram.lost_samples)
        process->profile = histogram_profile(&owner->histogram, all->code, all->run);
    function_table_set_floor(&owner->functions, all->run, all->counted);
    function_table_publish(&owner->functions, all->code, all->run, process);
    if (owner->crash) publish_crash(all, owner);
    if (owner->data.entries) data_profile_publish(&owner->data, all->code, all->run, process);
    if (all->sources && process->profile) source_lines_want(all->sources, process, all->code);
}

/* Source files are read under one root at a time, so this takes only the processes that have it. */
static void publish_under_root(struct sampled_processes *all, const struct process_root *root) {
    bool named = false;
    for (struct sampled_process *owner = all->table; owner; owner = owner->hh.next) {
        if (!owner->unpublished || owner->root != root) continue;
        if (!named) code_name_places(all->code);
        named = true;
        publish_process(all, owner);
    }
    if (all->sources) source_lines_read(all->sources, root);
}

void sampled_processes_publish(struct sampled_processes *all) {
    struct sampled_process *owner, *next;
    HASH_ITER (hh, all->table, owner, next) {
        if (owner->unpublished) publish_under_root(all, owner->root);
        if (!owner->task_count) forget_process(all, owner);
    }
}

/* Holding a root would keep its mounts busy, so all that needs it is read as its last user goes. */
static void leave_root(struct sampled_processes *all, struct process_root *root) {
    if (process_root_has_one_user(root)) {
        code_leave_root(all->code, root);
        if (all->sources) publish_under_root(all, root);
        for (struct sampled_process *owner = all->table; owner; owner = owner->hh.next)
            if (owner->root == root) owner->root = NULL;
    }
    process_root_release(&all->roots, root);
}

void sampled_process_update_root(struct sampled_processes *all, struct sampled_process *owner,
                                 pid_t tid) {
    struct process_root *root = process_root_acquire(&all->roots, tid);
    leave_root(all, owner->root);
    owner->root = root;
}

/* A perf map is complete by now, and its pid may soon be another's. */
void sampled_process_end_program(struct sampled_processes *all, struct sampled_process *owner) {
    name_generated_code(all, owner);
    free(owner->generated.places.items);
    owner->generated = (struct generated_code){0};
    owner->perf_map_writer = (struct perf_map_writer){0};
    owner->data.image++;
    code_map_clear(&owner->map);
    code_map_clear(&owner->data_files);
}

struct sampled_process *sampled_process_add_task(struct sampled_processes *all,
                                                 struct process *process) {
    struct sampled_process *owner;
    HASH_FIND_PTR(all->table, &process, owner);
    if (!owner) {
        owner = xcalloc(1, sizeof *owner);
        owner->process = process;
        HASH_ADD_PTR(all->table, process, owner);
    }
    if (owner->task_count++ == 0) owner->root = NULL;
    return owner;
}

void sampled_process_remove_task(struct sampled_processes *all, struct sampled_process *owner) {
    assert(owner->task_count > 0);
    if (--owner->task_count) return;
    sampled_process_end_program(all, owner);
    function_table_set_floor(&owner->functions, all->run, all->counted);
    function_table_shrink(&owner->functions, all->code);
    leave_root(all, owner->root);
    if (!owner->unpublished) forget_process(all, owner);
}
