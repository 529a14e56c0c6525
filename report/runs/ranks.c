#include "report/runs/ranks.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define RANK_PREFIX "rank "
#define HOST_INFIX " on "

bool ranks_is_title(const struct run *run, const struct process *process) {
    return ranks_is_branch(process) && (!run->event_count || process->own[0].state == COUNT_EMPTY);
}

static const char *host_of(const struct run *run) {
    return run->host ? run->host : "an unknown host";
}

static void set_origin(struct run *run, struct process *branch, struct origin origin) {
    branch->branch = memcpy(run_alloc(run, sizeof origin), &origin, sizeof origin);
}

static struct process *add_branch(struct run *merged, size_t parent, char *title, uint64_t end_ns) {
    struct process *branch = run_add_process(merged);
    set_origin(merged, branch, (struct origin){.rank = NOT_MEASURED});
    branch->parent = parent;
    branch->args = run_args(merged, title, strlen(title));
    branch->end_ns = end_ns;
    free(title);
    return branch;
}

static void *duplicate(const void *items, size_t count, size_t size) {
    return count ? memcpy(xcalloc(count, size), items, count * size) : NULL;
}

static void add_processes(struct run *merged, const struct run *run, size_t branch) {
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        struct process *copy = run_add_process(merged);
        *copy = *process;
        copy->id = branch + 1 + id;
        copy->parent = process->parent == NO_PARENT ? branch : branch + 1 + process->parent;
        copy->execs = duplicate(process->execs, process->exec_count, sizeof *copy->execs);
        copy->threads = duplicate(process->threads, process->thread_count, sizeof *copy->threads);
        copy->regions = duplicate(process->regions, process->region_count, sizeof *copy->regions);
        copy->data = duplicate(process->data, process->data_count, sizeof *copy->data);
        copy->curve = duplicate(process->curve, process->curve_count, sizeof *copy->curve);
    }
}

/* Ranks start together, and their clocks need not agree, so intervals correspond by their order. */
static void add_intervals(struct run *merged, const struct run *run, size_t branch) {
    for (size_t i = 0; i < run->interval_count; i++) {
        const struct interval *part = &run->intervals[i];
        if (i == merged->interval_count)
            APPEND(merged->intervals, merged->interval_count)->totals = run_counts(merged);
        struct interval *sum = &merged->intervals[i];
        if (part->end_ns > sum->end_ns) sum->end_ns = part->end_ns;
        counts_add(sum->totals, part->totals, merged->event_count);
        if (run->scope != SCOPE_TREE)
            *APPEND(sum->processes, sum->process_count) =
                (struct interval_process){branch, part->totals, NOT_MEASURED};
        for (size_t j = 0; j < part->process_count; j++)
            *APPEND(sum->processes, sum->process_count) =
                (struct interval_process){branch + 1 + part->processes[j].id,
                                          part->processes[j].own, part->processes[j].cpu_ns};
    }
    for (size_t i = 1; i < merged->interval_count; i++)
        if (merged->intervals[i].end_ns < merged->intervals[i - 1].end_ns)
            merged->intervals[i].end_ns = merged->intervals[i - 1].end_ns;
}

/* Ranks may have saved different lines of one file, so the merged file has the lines of both. */
static void add_source_lines(struct run *merged, struct source_file *sum,
                             const struct source_file *file) {
    struct source_line *lines =
        run_alloc(merged, (sum->line_count + file->line_count) * sizeof *lines);
    size_t count = 0, j = 0;
    for (size_t i = 0; i < sum->line_count; i++) {
        for (; j < file->line_count && file->lines[j].number <= sum->lines[i].number; j++)
            if (file->lines[j].number < sum->lines[i].number) lines[count++] = file->lines[j];
        lines[count++] = sum->lines[i];
    }
    while (j < file->line_count) lines[count++] = file->lines[j++];
    sum->lines = lines;
    sum->line_count = count;
    if (sum->state == SOURCE_MISSING || file->state == SOURCE_NEWER_THAN_PROGRAM)
        sum->state = file->state;
}

static void add_source_files(struct run *merged, const struct run *run) {
    for (size_t i = 0; i < run->source_file_count; i++) {
        const struct source_file *file = &run->source_files[i];
        size_t j = 0;
        while (j < merged->source_file_count &&
               strcmp(merged->source_files[j].path, file->path) != 0)
            j++;
        if (j < merged->source_file_count)
            add_source_lines(merged, &merged->source_files[j], file);
        else
            *APPEND(merged->source_files, merged->source_file_count) = *file;
    }
}

static void keep_if_same(const char **common, const char *text) {
    if (!*common || !text || strcmp(*common, text) != 0) *common = NULL;
}

static void add_rank(struct run *merged, const struct run *run) {
    char *title = run->rank == NOT_MEASURED
                      ? xstrdup(host_of(run))
                      : xasprintf(RANK_PREFIX "%d" HOST_INFIX "%s", run->rank, host_of(run));
    struct process *branch = add_branch(merged, 0, title, run->elapsed_ns);
    set_origin(merged, branch, (struct origin){run->rank, host_of(run)});
    if (run->scope != SCOPE_TREE) {
        branch->own = run->totals;
        run_notice(merged, "each branch holds the total of the CPUs that it counted; load its file "
                           "alone to see more");
    }
    add_processes(merged, run, branch->id);
    add_intervals(merged, run, branch->id);
    add_source_files(merged, run);
    counts_add(merged->totals, run->totals, merged->event_count);
    for (size_t i = 0; i < run->notice_count; i++) run_notice(merged, "%s", run->notices[i]);
    for (size_t i = 0; i < run->advice_count; i++) run_advise(merged, run->advice[i]);

    if (merged->exit.value == 0 && (run->exit.value != 0 || run->exit.kind == OUTCOME_UNKNOWN))
        merged->exit = run->exit;
    if (run->elapsed_ns > merged->elapsed_ns) merged->elapsed_ns = run->elapsed_ns;
    if (run->started_unix_ns < merged->started_unix_ns)
        merged->started_unix_ns = run->started_unix_ns;
    keep_if_same(&merged->host, run->host);
    keep_if_same(&merged->cpu, run->cpu);
    keep_if_same(&merged->kernel, run->kernel);
    keep_if_same(&merged->recipe, run->recipe);
}

static struct run *create_like(const struct run *first) {
    struct run *merged = run_create();
    *merged = (struct run){
        .pool = merged->pool,
        .command = first->command,
        .exit = first->exit,
        .started_unix_ns = first->started_unix_ns,
        .simulated = first->simulated,
        .breakdown = first->breakdown,
        .simulated_geometry = first->simulated_geometry,
        .host_cpus = first->host_cpus,
        .host_llcs = first->host_llcs,
        .fast = first->fast,
        .windowed = first->windowed,
        .windows = duplicate(first->windows, first->window_count, sizeof *first->windows),
        .window_count = first->window_count,
        .source = first->source,
        .domain = first->domain,
        .host = first->host,
        .cpu = first->cpu,
        .kernel = first->kernel,
        .version = first->version,
        .recipe = first->recipe,
        .geometry = first->geometry,
        .sim_engine = first->sim_engine,
        .sim_model = first->sim_model,
        .sim_revision = first->sim_revision,
        .environment_variables = first->environment_variables,
        .environment_bytes = first->environment_bytes,
        .cpu_features = first->cpu_features,
        .sampled_event = first->sampled_event,
        .rank = NOT_MEASURED,
    };
    for (const struct event *event = first->events; merged->event_count < first->event_count;
         event++) {
        struct event *copy = APPEND(merged->events, merged->event_count);
        *copy = (struct event){.name = event->name, .role = event->role};
        for (size_t i = 0; i < event->term_count; i++)
            *APPEND(copy->terms, copy->term_count) = event->terms[i];
    }
    merged->totals = run_counts(merged);
    return merged;
}

struct run *ranks_merge(struct run *const *runs, size_t count) {
    struct run *merged = create_like(runs[0]);
    bool ranked = runs[0]->rank != NOT_MEASURED;
    struct process *root =
        add_branch(merged, NO_PARENT, xasprintf("%zu %s", count, ranked ? "ranks" : "hosts"), 0);
    for (size_t i = 0; i < count; i++) add_rank(merged, runs[i]);
    root->end_ns = merged->elapsed_ns;

    size_t present = 0;
    while (present < count && runs[present]->rank == (int)present) present++;
    if (ranked && present < count) run_notice(merged, "rank %zu is not among the files", present);
    for (size_t i = 0; i < count && !merged->recipe; i++)
        if (runs[i]->recipe)
            run_notice(merged, "the branches were counted by different recipes, so their rates are "
                               "not comparable");
    return merged;
}

static struct origin origin_in(const char *title) {
    const char *infix = strstr(title, HOST_INFIX);
    if (!infix || strncmp(title, RANK_PREFIX, strlen(RANK_PREFIX)) != 0)
        return (struct origin){NOT_MEASURED, title};
    long rank = strtol(title + strlen(RANK_PREFIX), NULL, 10);
    return (struct origin){rank >= 0 && rank <= INT_MAX ? (int)rank : NOT_MEASURED,
                           infix + strlen(HOST_INFIX)};
}

void ranks_restore_branch(struct run *run, struct process *process) {
    bool titled = process->parent != NO_PARENT && process->args->count;
    set_origin(run, process,
               titled ? origin_in(process->args->text) : (struct origin){.rank = NOT_MEASURED});
}

int ranks_rank_of(const struct process *process) {
    return process->branch ? process->branch->rank : NOT_MEASURED;
}

struct origin *ranks_origins(const struct run *run) {
    struct origin *origins = xcalloc(run->process_count, sizeof *origins);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (process->parent == NO_PARENT)
            origins[id] = (struct origin){run->rank, run->host};
        else if (process->branch)
            origins[id] = *process->branch;
        else
            origins[id] = origins[process->parent];
    }
    return origins;
}
