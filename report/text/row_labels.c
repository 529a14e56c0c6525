#include "report/text/text_parts.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/quantity.h"
#include "report/labels/distinct_labels.h"
#include "report/runs/ranks.h"

#define EXEC_PREFIX "exec "

/* Frees the text. */
static char *fitted(char *text, size_t width, enum charset charset) {
    char *label = label_fit(text, width, charset);
    free(text);
    return label;
}

static char *thread_text(const struct process *process, size_t index) {
    const char *name = process->threads[index].name, *main_name = process->threads[0].name;
    if (index == 0) return xstrdup("main thread");
    /* A thread that was never named has its creator's name. */
    bool named = name && *name && !(main_name && strcmp(name, main_name) == 0);
    return named ? xasprintf("thread %s", name) : xstrdup("thread");
}

/* Where room is short, the number of calls goes before any of the name does. */
static char *region_text(const struct row *row, size_t width) {
    char *text = xasprintf("region %s, %s call%s", row->region, quantity_count(row->calls).text,
                           row->calls == 1 ? "" : "s");
    if (strlen(text) <= width) return text;
    free(text);
    bool fits = strlen("region ") + strlen(row->region) <= width;
    return xasprintf("%s%s", fits ? "region " : "", row->region);
}

/* NULL for a row that is called by a command. */
static char *text_of(const struct rows *rows, const struct row *row, size_t width) {
    const struct repeats *repeats = rows->summary->repeats;
    const struct process *process = repeats_example(repeats, row->id);
    switch (row->kind) {
    case ROW_PROCESS:
        if (!ranks_is_branch(process)) return NULL;
        return xstrdup(process->args->count ? process->args->text : "");
    case ROW_PROGRAM: return distinct_labels_group(repeats->tree->processes[row->id]);
    case ROW_OTHERS:
        return xasprintf("%zu other%s", row->census.processes,
                         text_writer_plural(row->census.processes, "s"));
    case ROW_THREAD: return thread_text(process, row->part);
    case ROW_BEFORE_EXEC: return xstrdup("before exec");
    case ROW_REGION: return region_text(row, width);
    case ROW_EXEC: break;
    }
    return NULL;
}

/* Fills the labels of the rows of processes that are still NULL. */
static void label_processes(const struct rows *rows, const size_t *widths, char **labels,
                            enum charset charset) {
    const struct repeats *repeats = rows->summary->repeats;
    size_t count = repeats->tree->process_count;
    struct label_request *requests = xcalloc(count, sizeof *requests);
    for (size_t id = 0; id < count; id++) {
        const struct process *process = repeats_example(repeats, id);
        requests[id] = (struct label_request){process->args, process->title, process->cwd, 0, NULL};
    }
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind == ROW_PROCESS && !labels[i])
            requests[rows->items[i].id].width = widths[i];
    distinct_labels_fill(requests, count, charset);
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind == ROW_PROCESS && !labels[i])
            labels[i] = requests[rows->items[i].id].label;
    free(requests);
}

static void label_execs(const struct rows *rows, const size_t *widths, char **labels,
                        enum charset charset) {
    struct label_request *requests = NULL;
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (rows->items[i].kind == ROW_EXEC)
            *APPEND(requests, count) = (struct label_request){
                .args = rows_args(rows, &rows->items[i]),
                .width = widths[i] == LABEL_WHOLE ? LABEL_WHOLE : widths[i] - strlen(EXEC_PREFIX)};
    if (!requests) return;
    distinct_labels_fill(requests, count, charset);
    for (size_t i = 0, next = 0; i < rows->count; i++) {
        if (rows->items[i].kind != ROW_EXEC) continue;
        labels[i] = xasprintf(EXEC_PREFIX "%s", requests[next].label);
        free(requests[next++].label);
    }
    free(requests);
}

char **row_labels(const struct text_writer *writer, const struct rows *rows, const size_t *widths) {
    char **labels = xcalloc(rows->count, sizeof *labels);
    size_t *room = xcalloc(rows->count, sizeof *room);
    for (size_t i = 0; i < rows->count; i++) {
        const struct row *row = &rows->items[i];
        room[i] = writer->view->full_args || row->kind == ROW_OTHERS ? LABEL_WHOLE : widths[i];
        char *text = text_of(rows, row, room[i]);
        if (text) labels[i] = fitted(text, room[i], writer->charset);
    }
    if (!writer->view->by_program) label_processes(rows, room, labels, writer->charset);
    label_execs(rows, room, labels, writer->charset);
    free(room);
    return labels;
}
