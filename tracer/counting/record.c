#include "tracer/counting/record.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/memory.h"
#include "counters/machine.h"
#include "tracer/counting/cpus.h"
#include "tracer/counting/ledger.h"
#include "tracer/stacks/stacks.h"

struct run *record_create(const struct job *job, const struct source *source) {
    struct run *run = run_create();
    run->scope = job->all_cpus ? SCOPE_SYSTEM : job->per_cpu ? SCOPE_TREE_BY_CPU : SCOPE_TREE;
    run->domain = domain_names[job->domain];
    run->version = PAPITREE_VERSION;
    run->source = run_text(run, source->name);
    run->recipe = run_text(run, source->recipe);
    run->simulated = source->simulated;
    run->geometry = run_text(run, source->geometry);
    run->sim_engine = run_text(run, source->sim_engine);
    run->sim_model = run_text(run, source->sim_model);
    run->sampled_event = run_text(run, source->sampled_event);
    for (size_t i = 0; i < source->event_count; i++) {
        const struct source_event *from = &source->events[i];
        struct event *event = APPEND(run->events, run->event_count);
        event->name = run_text(run, from->name);
        event->role = run_text(run, from->role);
        for (size_t term = 0; term < from->term_count; term++)
            *APPEND(event->terms, event->term_count) = run_text(run, from->terms[term]);
    }
    run->totals = run_counts(run);
    return run;
}

/* x86 has a name for its CPU; Arm has only numbers. */
static const char *cpu_name(struct run *run) {
    struct cpu cpu = machine_cpu();
    if (!cpu.name[0])
        snprintf(cpu.name, sizeof cpu.name, "implementer %#x, part %#x", cpu.id.family,
                 cpu.id.model);
    return run_text(run, cpu.name);
}

static const struct args *pack(struct run *run, char *const *command) {
    size_t size = 0;
    for (size_t i = 0; command[i]; i++) size += strlen(command[i]) + 1;
    char *text = xcalloc(size, 1), *end = text;
    for (size_t i = 0; command[i]; i++) end = stpcpy(end, command[i]) + 1;
    const struct args *args = run_args(run, text, size);
    free(text);
    return args;
}

void record_describe(struct run *run, const struct job *job) {
    struct utsname system = {0};
    uname(&system);
    run->host = run_text(run, system.nodename);
    run->kernel = run_text(run, system.release);
    run->cpu = cpu_name(run);
    run->started_unix_ns = (int64_t)clock_ns(CLOCK_REALTIME);
    if (job->command) run->command = pack(run, job->command);
}

/* A simulated process's figures would be the simulator's, and a released one's would lack the
 * descendants that its row stands for. */
static bool is_measurable(const struct supervisor *supervisor, const struct process *process) {
    return !supervisor_state(supervisor, process)->simulated &&
           !(process->flags & PROCESS_RELEASED);
}

void record_cpu_time(struct supervisor *supervisor, struct process *process) {
    int64_t before_ns = supervisor_state(supervisor, process)->cpu_before_ns;
    if (!is_measurable(supervisor, process) || before_ns == NOT_MEASURED) return;
    int64_t now_ns = proc_cpu_ns(process->pid);
    if (now_ns >= before_ns) process->cpu_ns = now_ns - before_ns;
}

void record_memory(struct supervisor *supervisor, struct process *process, pid_t tid) {
    struct proc_status status;
    if (!is_measurable(supervisor, process) || !proc_status_read(tid, &status)) return;
    int64_t peak_kib = (int64_t)status.peak_rss_kib;
    if (peak_kib > 0 && peak_kib > process->max_rss_kib) process->max_rss_kib = peak_kib;
}

static void each_task(struct supervisor *supervisor,
                      void (*visit)(struct supervisor *, struct task *)) {
    for (struct task *task = supervisor->tasks; task; task = task->hh.next) visit(supervisor, task);
    for (struct task *task = supervisor->released; task; task = task->next) visit(supervisor, task);
}

void record_read_all(struct supervisor *supervisor) {
    each_task(supervisor, ledger_read);
    cpus_read(supervisor);
}

/* A process that has yet to be counted was just born, unless it was joined and won't stop. */
static void explain_gaps(const struct run *run, struct process *process) {
    struct count gap = {.state = COUNT_EXACT};
    if (process->flags & PROCESS_ATTACHED)
        gap = (struct count){.state = COUNT_NOT_COUNTED, .reason = "it was blocked in the kernel"};
    for (size_t i = 0; run->scope == SCOPE_TREE && i < run->event_count; i++)
        if (process->own[i].state == COUNT_EMPTY) process->own[i] = gap;
}

static void publish_process(struct supervisor *supervisor, struct process *process) {
    struct run *run = supervisor->run;
    if (process->flags & PROCESS_RUNNING) {
        process->end_ns = run->elapsed_ns;
        record_cpu_time(supervisor, process);
        record_memory(supervisor, process, process->pid);
    }
    if (!is_measurable(supervisor, process)) process->cpu_ns = process->max_rss_kib = NOT_MEASURED;
    memset(process->own, 0, run->event_count * sizeof *process->own);
    for (size_t i = 0; i < process->thread_count; i++)
        counts_add(process->own, process->threads[i].own, run->event_count);
    explain_gaps(run, process);
    counts_add(run->totals, process->own, run->event_count);
}

static void copy_notices(struct run *run, const struct source *source) {
    for (size_t i = 0; i < source->notice_count; i++) {
        if (source->advice >> i & 1)
            run_advise(run, source->notices[i]);
        else
            run_notice(run, "%s", source->notices[i]);
    }
}

void record_publish(struct supervisor *supervisor) {
    struct run *run = supervisor->run;
    each_task(supervisor, ledger_bank);
    memset(run->totals, 0, run->event_count * sizeof *run->totals);
    cpus_read(supervisor);
    run->elapsed_ns = supervisor_now(supervisor);
    for (size_t i = 0; i < run->process_count; i++) publish_process(supervisor, run->processes[i]);
    stacks_publish(supervisor->stacks);
    copy_notices(run, supervisor->source);
}

void record_doubt_zeros(struct supervisor *supervisor) {
    struct run *run = supervisor->run;
    for (size_t i = 0; i < run->event_count; i++) {
        bool on_pmu = supervisor->source->pmu_events >> i & 1;
        if (on_pmu && run->totals[i].state == COUNT_EXACT && run->totals[i].value == 0)
            run_notice(run,
                       "%s read 0 throughout: either it never happened, or this machine accepts "
                       "the event without counting it",
                       run->events[i].name);
    }
}
