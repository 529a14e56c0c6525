#include "tracer/counting/regions.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* A program may make up a new region name for every call, so once the run has MOST_NOTICES notices,
 * regions add no more. */
enum { MAX_DEPTH = 32, MAX_ROWS = 1000, MOST_NOTICES = 20 };
#define NO_ROW SIZE_MAX

struct open_region {
    char *path;
    const char *name;      /* the end of the path */
    size_t windows_before; /* how many windows had closed when it began */
    bool entered;          /* its call is counted, unless the process has no room for its row */
    size_t row;            /* in the process's regions; or NO_ROW */
    struct reading *start; /* NULL if it has been open since the thread was made */
    bool inherited;
};

static void complain(const struct task_counts *counts, const char *name, const char *fault) {
    struct run *run = counts->recorder->run;
    const char *program = args_first(counts->process->args);
    if (run->notice_count < MOST_NOTICES)
        run_notice(run, "region '%s' in %s %s", name, basename(program ? program : "?"), fault);
}

static void note_limit(struct run *run, const char *limit, int most) {
    run_notice(run, "a process has %s %d; the rest count only in the regions around them", limit,
               most);
}

/* Finds or adds the process's row for a region's path, and counts a call in it. NO_ROW if the
 * process has no room for another row. */
static size_t enter_row(const struct task_counts *counts, const char *path) {
    struct process *process = counts->process;
    struct run *run = counts->recorder->run;
    size_t row = 0;
    while (row < process->region_count && strcmp(process->regions[row].name, path) != 0) row++;
    if (row == MAX_ROWS) {
        note_limit(run, "more names of regions than", MAX_ROWS);
        return NO_ROW;
    }
    if (row == process->region_count)
        *APPEND(process->regions, process->region_count) =
            (struct region){.name = run_text(run, path), .own = run_counts(run)};
    process->regions[row].calls++;
    return row;
}

/* Counts the calls of the open regions that have met a window, each once. */
static void enter_open(struct regions *regions, const struct task_counts *counts) {
    const struct run *run = counts->recorder->run;
    regions->used = true;
    for (size_t i = 0; i < regions->depth; i++) {
        struct open_region *region = &regions->stack[i];
        if (region->entered || (run->windowed && run->window_count == region->windows_before))
            continue;
        region->entered = true;
        region->row = enter_row(counts, region->path);
    }
}

/* Takes the path, which ends with the name. */
static struct open_region *push(struct regions *regions, const struct recorder *recorder,
                                char *path, const char *name) {
    size_t windows = recorder->run->window_count;
    if (!regions->stack) regions->stack = xcalloc(MAX_DEPTH, sizeof *regions->stack);
    struct open_region *region = &regions->stack[regions->depth++];
    *region = (struct open_region){
        .name = path + strlen(path) - strlen(name),
        .windows_before = windows > 0 && !recorder->paused ? windows - 1 : windows,
        .row = NO_ROW,
    };
    region->path = path;
    return region;
}

static void start_at_latest(struct open_region *region, const struct task_counts *counts) {
    size_t events = counts->recorder->run->event_count;
    if (!counts->in_span) return;
    if (!region->start) region->start = xcalloc(events, sizeof *region->start);
    memcpy(region->start, counts->latest, events * sizeof *region->start);
}

static void add_to_row(const struct open_region *region, const struct task_counts *counts) {
    if (counts->in_span && region->row != NO_ROW)
        recorder_add(counts->recorder, counts->process->regions[region->row].own, counts->latest,
                     region->start);
}

static void pop(struct regions *regions, const struct task_counts *counts) {
    struct open_region *region = &regions->stack[--regions->depth];
    add_to_row(region, counts);
    free(region->path);
    free(region->start);
}

void regions_begin(struct regions *regions, struct task_counts *counts, const char *name) {
    struct run *run = counts->recorder->run;
    if (regions->ignored || regions->depth == MAX_DEPTH) {
        if (regions->ignored++ == 0) note_limit(run, "regions nested deeper than", MAX_DEPTH);
        return;
    }

    char *path = regions->depth ? xasprintf("%s/%s", regions->stack[regions->depth - 1].path, name)
                                : xstrdup(name);
    struct open_region *region = push(regions, counts->recorder, path, name);
    enter_open(regions, counts);
    task_counts_read(counts);
    start_at_latest(region, counts);
}

/* The regions inside one that ends were left by longjmp, an exception or an early return. */
static void end_down_to(struct regions *regions, const struct task_counts *counts, size_t depth) {
    while (regions->depth > depth) {
        const struct open_region *region = &regions->stack[regions->depth - 1];
        if (!region->inherited)
            complain(counts, region->path,
                     "has no end, so it counts until its outer region or its thread ended");
        pop(regions, counts);
    }
}

void regions_end(struct regions *regions, struct task_counts *counts, const char *name) {
    if (regions->ignored) {
        regions->ignored--;
        return;
    }
    size_t depth = regions->depth;
    while (depth > 0 && strcmp(regions->stack[depth - 1].name, name) != 0) depth--;
    if (depth == 0) {
        /* With -p, an end without a begin is no mistake: the region may have begun before the join.
         */
        if (!counts->joined) complain(counts, name, "was ended without a begin in that thread");
        return;
    }
    enter_open(regions, counts);
    task_counts_read(counts);
    end_down_to(regions, counts, depth);
    pop(regions, counts);
}

void regions_inherit(struct regions *child, const struct regions *creator,
                     const struct recorder *recorder) {
    if (child->used) return;
    regions_destroy(child);
    child->ignored = creator->ignored;
    for (size_t i = 0; i < creator->depth; i++) {
        const struct open_region *open = &creator->stack[i];
        push(child, recorder, xstrdup(open->path), open->name)->inherited = true;
    }
}

void regions_flush(struct regions *regions, struct task_counts *counts) {
    if (!regions->depth || !regions->used) return;
    enter_open(regions, counts);
    task_counts_read(counts);
    for (size_t i = 0; i < regions->depth; i++) {
        add_to_row(&regions->stack[i], counts);
        start_at_latest(&regions->stack[i], counts);
    }
}

void regions_end_all(struct regions *regions, struct task_counts *counts) {
    regions_flush(regions, counts);
    end_down_to(regions, counts, 0);
    regions_destroy(regions);
}

void regions_destroy(struct regions *regions) {
    for (size_t i = 0; i < regions->depth; i++) {
        free(regions->stack[i].path);
        free(regions->stack[i].start);
    }
    free(regions->stack);
    *regions = (struct regions){0};
}
