#include "report/html/data.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/quantity.h"
#include "report/html/words.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/rows.h"
#include "report/runs/ranks.h"
#include "report/runs/run.h"

/* The scripts pick the longest label that fits, since cutting one could lose what sets it apart. */
static const size_t label_widths[] = {48, 30, 20};

struct tree {
    struct rows *rows;
    size_t *row_of; /* by id */
};

struct html_processes {
    const struct run *run;
    struct html_cells *cells;
    uint64_t sampled_weight;
    struct tree own, subtrees;
    size_t *lanes; /* by id, as are the rest */
    struct origin *origins;
    char **labels[LENGTH(label_widths)];
};

static struct tree tree_create(const struct row_figures *summary, const struct view *view) {
    struct tree tree = {rows_create(summary, view, &html_screen),
                        xcalloc(summary->first->process_count, sizeof *tree.row_of)};
    for (size_t i = 0; i < tree.rows->count; i++)
        if (tree.rows->items[i].kind == ROW_PROCESS) tree.row_of[tree.rows->items[i].id] = i;
    return tree;
}

static void tree_destroy(struct tree *tree) {
    rows_destroy(tree->rows);
    free(tree->row_of);
}

struct html_processes *html_processes_create(struct html_cells *cells) {
    static const struct view subtree_view = {.depth = ANY_DEPTH, .subtree = true};
    const struct run *run = cells->summary->first;
    struct html_processes *all = xcalloc(1, sizeof *all);
    *all = (struct html_processes){
        .run = run,
        .cells = cells,
        .sampled_weight = profile_totals(run).weight,
        .own = tree_create(cells->summary, &view_plain),
        .subtrees = tree_create(cells->summary, &subtree_view),
        .lanes = lanes_assign(run),
        .origins = ranks_origins(run),
    };
    for (size_t i = 0; i < LENGTH(label_widths); i++)
        all->labels[i] = distinct_labels_of_run(run, label_widths[i], CHARSET_UTF8);
    return all;
}

void html_processes_destroy(struct html_processes *processes) {
    for (size_t i = 0; i < LENGTH(label_widths); i++)
        distinct_labels_free(processes->labels[i], processes->run->process_count);
    free(processes->origins);
    free(processes->lanes);
    tree_destroy(&processes->subtrees);
    tree_destroy(&processes->own);
    free(processes);
}

static json_t *from_row(struct html_processes *all, const struct tree *tree, size_t id) {
    const struct row *row = &tree->rows->items[tree->row_of[id]];
    assert(row->id == id); /* nothing is folded away */
    struct figures figures = rows_figures(tree->rows, row);
    return html_cells_of(all->cells, &all->cells->of_processes, &figures);
}

/* Null stands for a cell that is the same as its own, as nearly all of a leaf's are. */
static json_t *from_subtree(struct html_processes *all, size_t id, const json_t *own) {
    json_t *cells = from_row(all, &all->subtrees, id);
    for (size_t i = 0; i < json_array_size(cells); i++)
        if (json_equal(json_array_get(cells, i), json_array_get(own, i)))
            json_array_set_new(cells, i, json_null());
    return cells;
}

static json_t *unless_empty(json_t *array) {
    if (json_array_size(array)) return array;
    json_decref(array);
    return NULL;
}

static json_t *from_command(const struct args *args) {
    return json_out_label(label_full(args, CHARSET_UTF8));
}

static json_t *from_shorter_labels(const struct html_processes *all, size_t id) {
    json_t *labels = json_array();
    for (size_t i = 1; i < LENGTH(label_widths); i++)
        if (strcmp(all->labels[i][id], all->labels[i - 1][id]) != 0)
            json_array_append_new(labels, json_string(all->labels[i][id]));
    return unless_empty(labels);
}

static json_t *from_flags(unsigned flags) {
    json_t *marks = json_array();
    for (size_t bit = 0; bit < flags_count; bit++)
        if (flags & 1U << bit)
            json_array_append_new(marks, json_pack("{ss ss*}", "text", flags_named[bit].mark,
                                                   "meaning", flags_named[bit].meaning));
    return unless_empty(marks);
}

/* A lone exec would only repeat its process. */
static json_t *from_execs(struct html_cells *cells, const struct process *process) {
    if (process->exec_count < 2) return NULL;
    json_t *array = json_array();
    for (const struct exec *exec = process->execs; exec < process->execs + process->exec_count;
         exec++)
        json_array_append_new(array,
                              json_pack("{so so}", "command", from_command(exec->args), "own",
                                        html_cells_of_counts(cells, &cells->of_counts, exec->own)));
    return array;
}

/* So would a lone thread. */
static json_t *from_threads(struct html_cells *cells, const struct process *process) {
    if (process->thread_count < 2) return NULL;
    json_t *array = json_array();
    for (const struct thread *thread = process->threads;
         thread < process->threads + process->thread_count; thread++) {
        tally_add_thread(cells->summary->metrics, html_cells_new_tally(cells), thread);
        json_array_append_new(
            array, json_pack("{so* si so}", "label", json_out_escaped(thread->name), "number",
                             thread->tid, "own", html_cells_of_tally(cells, &cells->of_counts)));
    }
    return array;
}

static json_t *from_regions(struct html_cells *cells, const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->region_count; i++) {
        const struct region *region = &process->regions[i];
        json_array_append_new(
            array, json_pack("{so sf so}", "label", json_out_escaped(region->name), "number",
                             (double)region->calls, "own",
                             html_cells_of_counts(cells, &cells->of_processes, region->own)));
    }
    return unless_empty(array);
}

/* For js/curve.js. */
static json_t *from_curve(const struct process *process) {
    if (!process->curve_count) return NULL;
    json_t *points = json_array();
    for (size_t i = 0; i < process->curve_count; i++)
        json_array_append_new(points, json_pack("[ff]", (double)process->curve[i].bytes,
                                                (double)process->curve[i].missed.misses));
    return json_pack("{sf so}", "bytes", (double)process->working_set_bytes, "points", points);
}

static void set_names(json_t *object, const struct html_processes *all,
                      const struct process *process) {
    json_out_set(object, "pid", json_integer(process->pid));
    if (all->origins[process->id].rank != NOT_MEASURED)
        json_out_set(object, "rank", json_integer(all->origins[process->id].rank));
    json_out_set(object, "label", json_string(all->labels[0][process->id]));
    json_out_set(object, "shorterLabels", from_shorter_labels(all, process->id));
    json_out_set(object, "command", from_command(process->args));
    json_out_set(object, "program", html_text(distinct_labels_group(process)));
    json_out_set(object, "title", json_out_escaped(process->title));
    json_out_set(object, "cwd", json_out_escaped(process->cwd));
    if (process->joined_args && process->exec_count)
        json_out_set(object, "joinedAs", from_command(process->joined_args));
}

static void set_outcome(json_t *object, const struct process *process) {
    enum fate fate = repeats_fate(process);
    if (!(process->flags & PROCESS_RUNNING))
        json_out_set(object, "outcome", json_string(quantity_outcome(process->exit).text));
    if (fate >= FATE_FAILED) json_out_set(object, "failed", json_true());
    if (fate == FATE_CRASHED) json_out_set(object, "crashed", json_true());
    json_out_set(object, "flags", from_flags(process->flags));
    json_out_set(object, "crash", html_frames(process->crash, process->crash_depth));
}

json_t *html_process(struct html_processes *processes, size_t id) {
    const struct process *process = processes->run->processes[id];
    json_t *own = from_row(processes, &processes->own, id);
    json_t *object = json_pack("{sf sf sI so so}", "start", (double)process->start_ns, "end",
                               (double)MAX(process->start_ns, process->end_ns), "lane",
                               (json_int_t)processes->lanes[id], "own", own, "subtree",
                               from_subtree(processes, id, own));
    if (process->parent != NO_PARENT)
        json_out_set(object, "parent", json_integer((json_int_t)process->parent));
    if (ranks_is_branch(process)) {
        json_out_set(object, "label",
                     json_out_escaped(process->args->count ? process->args->text : ""));
        return object;
    }
    set_names(object, processes, process);
    set_outcome(object, process);
    json_out_set(object, "curve", from_curve(process));
    json_out_set(object, "execs", from_execs(processes->cells, process));
    json_out_set(object, "threads", from_threads(processes->cells, process));
    json_out_set(object, "regions", from_regions(processes->cells, process));
    json_out_set(object, "profile",
                 html_profile(processes->cells, (struct process_set){&process, 1},
                              processes->sampled_weight));
    return object;
}
