#include "report/marks.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "report/quantity.h"
#include "report/ranks.h"

const struct flag_mark flag_marks[] = {
    {"running", "still alive when this report was made"},
    {"released", "ran untraced; its row stands for its descendants too"},
    {"not simulated", NULL},
    {"args cut", NULL},
    {"parent guessed", "the process that made it died before telling"},
    {"unverified", "read after its death, when a lost counter can't be noticed"},
    {"lost privilege", "its set-uid or set-gid bit was ignored under ptrace"},
    {"attached", "already running at the start; its earlier work is left out"},
};
const size_t flag_mark_count = LENGTH(flag_marks);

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

struct marks marks_of_process(const struct process *process) {
    struct marks marks = {.flags = process->flags};
    if (repeats_fate(process) >= FATE_FAILED) add(&marks, quantity_outcome(process->exit).text);
    for (size_t bit = 0; bit < flag_mark_count; bit++)
        if (process->flags & 1U << bit) add(&marks, flag_marks[bit].mark);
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
