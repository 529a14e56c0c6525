#include "tracer/readout.h"

#include "tracer/counting/intervals.h"
#include "tracer/counting/record.h"
#include "tracer/stop.h"

static struct run *run_of(const struct task *task) {
    return task->counts.recorder->run;
}

static struct thread *thread_of(const struct task *task) {
    return &task->group->process->threads[task->counts.thread];
}

static void note_name(struct task *task, const char *name) {
    struct thread_group *group = task->group;
    thread_of(task)->name = run_text(run_of(task), name);
    if (task->tid == group->pid) title_note_name(&group->title, run_of(task), group->process, name);
}

static void read_name(struct task *task) {
    char name[TASK_NAME_SIZE];
    if (proc_thread_name(task->tid, name)) note_name(task, name);
}

static void read_thread_time(struct task *task) {
    const struct recorder *recorder = task->counts.recorder;
    /* A thread that is alone now may have company in the next window. */
    if (task->group->process->thread_count > 1 || recorder->paused)
        usage_read_thread_time(&task->group->usage, recorder, thread_of(task), task->tid,
                               &task->cpu_before_ns);
}

static bool read_process_time(const struct task *task) {
    return usage_read_cpu_time(&task->group->usage, task->counts.recorder, task->group->process);
}

/* The name, the peak memory and the title: what needs the process's memory, or comes with it. */
static void read_status(struct task *task) {
    struct thread_group *group = task->group;
    struct proc_status status;
    if (!proc_status_read(task->tid, &status)) return;
    note_name(task, status.name);
    usage_note_peak(&group->usage, group->process, status.peak_rss_kib);
    title_read_arguments(&group->title, run_of(task), group->process, task->tid);
}

/* Only --working-set has a use for these. Returns false if the status was not read. */
static bool read_turns(struct task *task, struct proc_status *status) {
    const struct counter *counter = task->counts.counter;
    if (!counter || !counter->reuse || !proc_status_read(task->tid, status)) return false;
    usage_note_turns(task->counts.recorder, task->group->process, status, &task->switches);
    return true;
}

static void read_pinning(struct task *task) {
    struct proc_status status;
    if (read_turns(task, &status))
        usage_note_pinning(&task->group->usage, task->group->process, &status);
}

void readout_exit_stop(struct task *task) {
    bool is_leader = task->tid == task->group->pid;
    task->group->leader_gone |= is_leader;
    if (task->group->leader_gone) read_status(task);
    read_pinning(task);
    if (is_leader) read_thread_time(task); /* if another thread execs, it leaves no zombie */
    task_counts_flush(&task->counts);
    task->counts.final = true;
    regions_end_all(&task->regions, &task->counts);
}

void readout_zombie(struct task *task, bool is_last) {
    if (task->tid != task->group->pid || !task->exiting) read_name(task);
    read_thread_time(task);
    if (is_last) read_process_time(task);
    /* Once the zombie is reaped its parent goes on, and may unmount what the simulator has open. */
    if (task_counts_hooks(&task->counts)) task_counts_close(&task->counts);
}

/* A process is read through its leader, or once that is gone through each thread. */
static bool speaks_for_process(const struct task *task) {
    return task->tid == task->group->pid || task->group->leader_gone;
}

static void read_live(struct task *task) {
    if (speaks_for_process(task))
        read_status(task);
    else
        read_name(task);
    read_pinning(task);
    read_thread_time(task);
}

void readout_leaving(struct task *task) {
    read_live(task);
    if (task->tid == task->group->pid || task->group->task_count == 1) read_process_time(task);
}

/* A task that is in or at the end of an exec already has the name and arguments of its next
 * program. */
static bool may_be_named(const struct task *task) {
    return !task->exiting && !stop_is_waiting(task->tid) &&
           !title_is_outdated(&task->group->title, task->tid);
}

/* Only the titles of processes that ran can have changed, and only those are shown. */
static void read_for_interval(const struct tasks *tasks, struct thread_group *group) {
    if (!usage_read_cpu_time(&group->usage, tasks->recorder, group->process)) return;
    struct task *leader = tasks_find(tasks, group->pid);
    if (!leader || !may_be_named(leader)) return;
    read_name(leader);
    title_read_arguments(&group->title, tasks->recorder->run, group->process, leader->tid);
}

static void read_counters(const struct readout *readout) {
    for (struct task *task = readout->tasks->table; task; task = task->hh.next)
        task_counts_read(&task->counts);
    released_each(readout->released, task_counts_read);
}

void readout_interval(const struct readout *readout, uint64_t end_ns) {
    const struct tasks *tasks = readout->tasks;
    read_counters(readout);
    for (struct thread_group *group = tasks->groups; group; group = group->hh.next)
        read_for_interval(tasks, group);
    cpus_read(readout->cpus);
    intervals_end(readout->recorder->intervals, end_ns);
}

static void read_process_times(const struct tasks *tasks) {
    for (struct thread_group *group = tasks->groups; group; group = group->hh.next)
        if (group->task_count) usage_read_cpu_time(&group->usage, tasks->recorder, group->process);
}

void readout_edge(const struct readout *readout) {
    for (struct task *task = readout->tasks->table; task; task = task->hh.next) {
        struct proc_status status;
        task_counts_flush(&task->counts);
        read_thread_time(task);
        read_turns(task, &status);
    }
    read_process_times(readout->tasks);
    released_each(readout->released, task_counts_read);
    cpus_read(readout->cpus);
}

static void read_tasks(const struct readout *readout) {
    for (struct task *task = readout->tasks->table; task; task = task->hh.next) {
        task_counts_flush(&task->counts);
        regions_flush(&task->regions, &task->counts);
        if (may_be_named(task)) read_live(task);
    }
    read_process_times(readout->tasks);
    released_each(readout->released, task_counts_flush);
}

static void sum_up(const struct readout *readout) {
    const struct recorder *recorder = readout->recorder;
    cpus_read(readout->cpus);
    recorder->run->elapsed_ns = recorder_now(recorder);
    recorder_extend_window(recorder, recorder->run->elapsed_ns);
    record_sum(recorder->run);
}

void readout_progress(const struct readout *readout) {
    read_counters(readout);
    sum_up(readout);
}

static void complete_record(const struct readout *readout) {
    sum_up(readout);
    stacks_publish(readout->stacks);
    record_copy_notices(readout->recorder->run, readout->recorder->source);
}

void readout_all(const struct readout *readout) {
    read_tasks(readout);
    complete_record(readout);
}

void readout_final(const struct readout *readout) {
    read_tasks(readout);
    tasks_destroy(readout->tasks);
    released_drop_all(readout->released);
    complete_record(readout);
}
