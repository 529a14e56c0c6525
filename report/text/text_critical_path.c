/* --critical-path: the processes that set the elapsed time, in order. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/critical_path.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/conclusion.h"
#include "report/rows/fold.h"
#include "report/text/text_parts.h"

#define NUMBERS "%8s  %8s  %8s  %6s  %6s  %7s  "

enum { NUMBERS_WIDTH = 55, LEVEL_WIDTH = 2, MOST_LEVELS = 5, SHORTEST_LABEL = 12 };
static const double least_share = 0.01;

/* By id, the processes that get a line: the longest steps and their ancestors. */
static struct fold_node *choose_steps(const struct text_writer *writer,
                                      const struct critical_path *path) {
    const struct run *run = writer->summary->first;
    struct fold_node *nodes = xcalloc(run->process_count, sizeof *nodes);
    double longest = 0;
    for (size_t i = 0; i < path->count; i++) longest = fmax(longest, path->steps[i].share);
    for (size_t i = 0; i < path->count; i++) {
        const struct critical_step *step = &path->steps[i];
        bool notable = writer->view->all_rows || step->share >= fmin(least_share, longest / 2);
        nodes[step->id] = (struct fold_node){.lines = notable, .worth = step->share};
    }
    for (size_t id = run->process_count; id-- > 0;) {
        size_t parent = nodes[id].parent = run->processes[id]->parent;
        if (parent != NO_PARENT && nodes[id].lines) nodes[parent].lines = 1;
    }
    bool folds = writer->screen->width && !writer->view->all_rows;
    fold_choose(nodes, run->process_count, folds ? fold_budget(writer->screen) : SIZE_MAX);
    return nodes;
}

static size_t indent_of(const struct critical_step *step) {
    return LEVEL_WIDTH * MIN(step->depth, MOST_LEVELS);
}

/* By id. The caller frees the array and its labels. */
static struct label_request *label_steps(const struct text_writer *writer,
                                         const struct critical_path *path,
                                         const struct fold_node *nodes) {
    const struct run *run = writer->summary->first;
    struct label_request *requests = xcalloc(run->process_count, sizeof *requests);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        requests[id] = (struct label_request){process->args, process->title, process->cwd, 0, NULL};
    }
    for (const struct critical_step *step = path->steps; step < path->steps + path->count; step++)
        if (nodes[step->id].kept)
            requests[step->id].width =
                writer->view->full_args
                    ? LABEL_WHOLE
                    : text_room(writer, NUMBERS_WIDTH + indent_of(step), SHORTEST_LABEL);
    distinct_labels_fill(requests, run->process_count, writer->charset);
    return requests;
}

static void print_step(const struct text_writer *writer, const struct critical_step *step,
                       const char *label) {
    const struct process *process = writer->summary->first->processes[step->id];
    char beside[32] = "", pid[16];
    if (step->share >= least_share / 10) snprintf(beside, sizeof beside, "%.1f", step->beside);
    snprintf(pid, sizeof pid, "%d", process->pid);
    fprintf(
        writer->out, NUMBERS, quantity_time((double)process->start_ns).text,
        quantity_time((double)(MAX(process->end_ns, process->start_ns) - process->start_ns)).text,
        quantity_time((double)step->own_ns).text, quantity_percent(step->share).text, beside, pid);
    text_writer_pad(writer, indent_of(step));
    text_writer_put(writer, step->share >= FOLD_LARGE_SHARE ? STYLE_BOLD : STYLE_PLAIN, label);
    fputc('\n', writer->out);
}

static void print_steps(const struct text_writer *writer, const struct critical_path *path) {
    struct fold_node *nodes = choose_steps(writer, path);
    struct label_request *requests = label_steps(writer, path, nodes);
    struct critical_step rest = {0};
    size_t rest_count = 0;
    for (const struct critical_step *step = path->steps; step < path->steps + path->count; step++) {
        if (nodes[step->id].kept) {
            print_step(writer, step, requests[step->id].label);
            free(requests[step->id].label);
            continue;
        }
        rest.own_ns += step->own_ns;
        rest.share += step->share;
        rest_count++;
    }
    if (rest_count)
        fprintf(writer->out, NUMBERS "%zu shorter step%s\n", "", "",
                quantity_time((double)rest.own_ns).text, quantity_percent(rest.share).text, "", "",
                rest_count, text_writer_plural(rest_count, "s"));
    free(requests);
    free(nodes);
}

static void note_longest(struct text_writer *writer, const struct critical_path *path) {
    const struct run *run = writer->summary->first;
    const struct critical_step *longest = path->steps;
    for (size_t i = 0; i < path->count; i++)
        if (path->steps[i].own_ns > longest->own_ns) longest = &path->steps[i];
    char *label = distinct_label_of(run, longest->id, CONCLUSION_NAME_WIDTH, writer->charset);
    char *name = conclusion_name(run->processes[longest->id], label);
    text_writer_note(writer, STYLE_PLAIN, "Longest step: %s, %s of the elapsed time", name,
                     quantity_whole_percent(longest->share).text);
    free(name);
    free(label);
}

void text_critical_path(struct text_writer *writer) {
    struct critical_path path = critical_path_find(writer->summary->first);
    char *heading =
        xasprintf(NUMBERS "CRITICAL PATH", "START", "LENGTH", "OWN", "SHARE", "BESIDE", "PID");
    fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, heading);
    fputc('\n', writer->out);
    print_steps(writer, &path);

    writer->in_paragraph = false;
    if (path.count > 1) note_longest(writer, &path);
    text_writer_note(writer, STYLE_PLAIN,
                     "OWN and SHARE leave out the wait for a child on the path. BESIDE is the mean "
                     "number of other jobs meanwhile.");
    if (writer->summary->repeats->count > 1)
        text_writer_note(writer, STYLE_PLAIN, "The path is that of the first run.");
    if (run_is_simulated(writer->summary->first))
        text_writer_note(writer, STYLE_WARNING,
                         "These times are the simulator's; --source=none gives the native path.");
    free(heading);
    critical_path_destroy(&path);
}
