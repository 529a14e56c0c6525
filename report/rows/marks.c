#include "report/rows/rows.h"

#include <stdio.h>
#include <string.h>

#include "report/figures/quantity.h"
#include "report/runs/ranks.h"
#include "report/runs/run.h"

static void add(struct marks *marks, const char *mark) {
    size_t length = strlen(marks->text);
    snprintf(marks->text + length, sizeof marks->text - length, "%s%s", length ? ", " : "", mark);
}

static void add_counted(struct marks *marks, const char *before, size_t count, const char *after) {
    if (count == 0) return;
    char mark[64];
    snprintf(mark, sizeof mark, "%s%zu%s", before, count, after);
    add(marks, mark);
}

static struct marks marks_of_process(const struct process *process) {
    struct marks marks = {.flags = process->flags};
    if (repeats_fate(process) >= FATE_FAILED) add(&marks, quantity_outcome(process->exit).text);
    for (size_t bit = 0; bit < flags_count; bit++)
        if (process->flags & 1U << bit) add(&marks, flags_named[bit].mark);
    return marks;
}

struct marks marks_of_row(const struct repeats *repeats, const struct row *row) {
    struct marks marks = {0};
    struct census others = row->census;
    if (row->kind == ROW_PROCESS) {
        const struct process *process = repeats_example(repeats, row->id);
        size_t presence = repeats_presence(repeats, row->id);
        marks = marks_of_process(process);
        if (presence < repeats->count)
            add_counted(&marks, "in ", presence, presence == 1 ? " run" : " runs");
        add_counted(&marks, "+", others.processes - !ranks_is_branch(process), " below");
        others.failed -= repeats_fate(process) >= FATE_FAILED;
        others.running -= repeats_fate(process) == FATE_RUNNING;
    }
    add_counted(&marks, "", others.failed, " failed");
    add_counted(&marks, "", others.running, " running");
    return marks;
}
