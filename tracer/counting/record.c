#include "tracer/counting/record.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/memory.h"
#include "counters/machine.h"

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

/* A process gets its counter at its first stop. Without one it has run nothing yet, unless it was
 * joined and PTRACE_INTERRUPT has not stopped it. */
static void explain_gaps(const struct run *run, struct process *process) {
    struct count gap = {.state = COUNT_EXACT};
    if (process->flags & PROCESS_ATTACHED)
        gap = (struct count){.state = COUNT_NOT_COUNTED, .reason = "it was blocked in the kernel"};
    for (size_t i = 0; run->scope == SCOPE_TREE && i < run->event_count; i++)
        if (process->own[i].state == COUNT_EMPTY) process->own[i] = gap;
}

void record_sum(struct run *run) {
    if (run->scope == SCOPE_TREE) memset(run->totals, 0, run->event_count * sizeof *run->totals);
    for (size_t id = 0; id < run->process_count; id++) {
        struct process *process = run->processes[id];
        assert((id == 0 || process->parent < id) && "a creator comes before its children");
        if (process->flags & PROCESS_RUNNING) process->end_ns = run->elapsed_ns;
        memset(process->own, 0, run->event_count * sizeof *process->own);
        for (size_t i = 0; i < process->thread_count; i++)
            counts_add(process->own, process->threads[i].own, run->event_count);
        explain_gaps(run, process);
        counts_add(run->totals, process->own, run->event_count);
    }
}

static void void_counts(const struct run *run, struct count *counts, const char *reason) {
    for (size_t i = 0; i < run->event_count; i++)
        counts[i] = (struct count){.state = COUNT_NOT_COUNTED, .reason = reason};
}

void record_void(struct run *run, const char *reason) {
    void_counts(run, run->totals, reason);
    for (size_t i = 0; i < run->cpu_count; i++) void_counts(run, run->cpus[i].totals, reason);
    for (size_t id = 0; run->scope == SCOPE_TREE && id < run->process_count; id++) {
        struct process *process = run->processes[id];
        void_counts(run, process->own, reason);
        for (size_t i = 0; i < process->exec_count; i++)
            void_counts(run, process->execs[i].own, reason);
        for (size_t i = 0; i < process->thread_count; i++)
            void_counts(run, process->threads[i].own, reason);
    }
}

void record_copy_notices(struct run *run, const struct source *source) {
    for (size_t i = 0; i < source->notice_count; i++) {
        if (source->notice_kinds[i] == NOTICE_ADVICE)
            run_advise(run, source->notices[i]);
        else
            run_notice(run, "%s", source->notices[i]);
    }
}

void record_doubt_zeros(struct run *run, const struct source *source) {
    for (size_t i = 0; i < run->event_count; i++) {
        bool on_pmu = source->pmu_events >> i & 1;
        if (on_pmu && run->totals[i].state == COUNT_EXACT && run->totals[i].value == 0)
            run_notice(run,
                       "%s read 0 throughout: either it never happened, or this machine accepts "
                       "the event without counting it",
                       run->events[i].name);
    }
}
