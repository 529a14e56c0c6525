/* The views that follow parents and children: the tree, folded or not, and --top. Parents have
 * smaller ids than their children, so a loop over the ids does what recursion otherwise would. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/figures/critical_path.h"
#include "report/rows/fold.h"
#include "report/rows/rows_build.h"
#include "report/runs/ranks.h"

#define NONE SIZE_MAX

/* A folded tree keeps failed and running processes unless there are more than this. */
enum { FEW_FAILURES = 5 };

struct node {
    size_t first_child, next_sibling, depth;
    struct census census; /* of its subtree */
    struct count *sums;   /* of its subtree, if it has children and the view needs them */
    bool kept;
};

struct tree {
    struct builder *builder;
    struct process *const *processes;
    size_t count;
    struct node *nodes; /* one more than the processes: the last is the parent of the roots */
    bool folding;
};

static size_t parent_of(const struct tree *tree, size_t id) {
    size_t parent = tree->processes[id]->parent;
    return parent == NO_PARENT ? tree->count : parent;
}

static bool is_branch(const struct tree *tree, size_t id) {
    return ranks_is_branch(tree->processes[id]);
}

static bool in_view(const struct tree *tree, size_t id) {
    return tree->nodes[id].depth <= tree->builder->view->depth;
}

/* The rows from these functions point to the nodes' sums, and don't own them. */
static struct row own_row(const struct tree *tree, size_t id) {
    return (struct row){.id = id, .census = rows_census(tree->builder, id)};
}

static struct row subtree_row(const struct tree *tree, size_t id) {
    return (struct row){.id = id, .census = tree->nodes[id].census, .sums = tree->nodes[id].sums};
}

static struct row counted_row(const struct tree *tree, size_t id) {
    const struct view *view = tree->builder->view;
    if (tree->nodes[id].depth == view->depth) return subtree_row(tree, id);
    struct row row = own_row(tree, id);
    if (view->subtree || is_branch(tree, id)) row.sums = tree->nodes[id].sums;
    return row;
}

static struct row shown_row(const struct tree *tree, size_t id) {
    struct row row = counted_row(tree, id);
    size_t parent = parent_of(tree, id);
    if (parent < tree->count && (is_branch(tree, id) || !is_branch(tree, parent))) {
        struct row above = counted_row(tree, parent);
        row.parent_miss_rate = columns_miss_rate(tree->builder->summary,
                                                 rows_figures(tree->builder->rows, &above).sums);
    }
    return row;
}

static void sum_subtrees(struct tree *tree) {
    for (size_t id = tree->count; id-- > 0;) {
        size_t parent = parent_of(tree, id);
        if (parent == tree->count) continue;
        struct row sum = subtree_row(tree, parent), child = subtree_row(tree, id);
        bool first = !sum.sums;
        rows_absorb(tree->builder, &sum, &child);
        if (first) sums_add_process(tree->builder->summary, sum.sums, parent);
        tree->nodes[parent].sums = sum.sums;
        tree->nodes[parent].census = sum.census;
    }
}

/* NaN where the metric was not counted. */
static double share_of(const struct tree *tree, struct row row, const struct metric *metric) {
    struct figures figures = rows_figures(tree->builder->rows, &row);
    struct column share = {.kind = COLUMN_SHARE, .metric = metric};
    return column_value(tree->builder->summary, &share, &figures).number;
}

/* For each process, the larger of its share of the critical path and its share of the time that
 * processes lived without a child. This keeps a row for one that only sleeps or waits for I/O. */
static double *shares_of_time(const struct run *run) {
    struct critical_path path = critical_path_find(run);
    double *shares = xcalloc(run->process_count, sizeof *shares), childless_ns = 1;
    for (size_t id = 0; id < run->process_count; id++)
        childless_ns += (double)path.childless_ns[id];
    for (size_t id = 0; id < run->process_count; id++)
        shares[id] = (double)path.childless_ns[id] / childless_ns;
    for (const struct critical_step *step = path.steps; step < path.steps + path.count; step++)
        shares[step->id] = fmax(shares[step->id], step->share);
    critical_path_destroy(&path);
    return shares;
}

static double worth_of(const struct tree *tree, size_t id, const struct metric *lead) {
    const struct row_figures *summary = tree->builder->summary;
    struct census all = tree->nodes[0].census;
    enum fate notable = all.failed + all.running <= FEW_FAILURES ? FATE_RUNNING : FATE_CRASHED;
    if (repeats_fate(repeats_example(summary->repeats, id)) >= notable) return 1;
    if (share_of(tree, subtree_row(tree, id), lead) >= FOLD_LARGE_SHARE) return 1;
    return fmax(share_of(tree, counted_row(tree, id), lead),
                share_of(tree, counted_row(tree, id), summary->metrics->cpu));
}

static void choose_kept(struct tree *tree, const struct rank_key *ranking, size_t visible,
                        size_t budget) {
    const struct row_figures *summary = tree->builder->summary;
    const struct view *view = tree->builder->view;
    const struct metric *lead = columns_lead_of_view(summary, SUBJECT_PROCESSES, view);
    struct fold_node *nodes = xcalloc(tree->count, sizeof *nodes);
    double *time = shares_of_time(summary->first);
    for (size_t id = tree->count; id-- > 0;) {
        const struct process *timed = repeats_process(summary->repeats, id, 0);
        struct fold_node *node = &nodes[id];
        node->parent = tree->processes[id]->parent;
        node->worth = fmax(node->worth, timed ? time[timed->id] : 0);
        if (in_view(tree, id)) {
            node->worth = fmax(node->worth, worth_of(tree, id, lead));
            node->lines = 1 + repeats_example(summary->repeats, id)->region_count;
        } else {
            nodes[node->parent].worth = fmax(nodes[node->parent].worth, node->worth);
        }
    }
    for (size_t i = 0; i < visible; i++) {
        struct fold_node *leader = &nodes[ranking[i].index];
        leader->worth = fmax(leader->worth, FOLD_LARGE_SHARE / (double)(i + 1));
    }
    fold_choose(nodes, tree->count, budget);
    for (size_t id = 0; id < tree->count; id++) tree->nodes[id].kept = nodes[id].kept;
    free(time);
    free(nodes);
}

static void link_child(struct tree *tree, size_t id) {
    struct node *parent = &tree->nodes[parent_of(tree, id)];
    tree->nodes[id].next_sibling = parent->first_child;
    parent->first_child = id;
}

/* Copies the row's sums, since the nodes are freed before the rows. */
static void add_process(struct tree *tree, struct row row, bool childless) {
    const struct count *borrowed = row.sums;
    if (borrowed) {
        row.sums = sums_create(tree->builder->summary);
        sums_add(tree->builder->summary, row.sums, borrowed);
    }
    rows_add(tree->builder, row);
    rows_add_parts(tree->builder, row, childless);
}

/* Takes a node's insignificant children off its list, unless that would save no line. */
static struct row fold_children(struct tree *tree, size_t parent, size_t depth) {
    struct row others = {.kind = ROW_OTHERS, .depth = depth, .last = true};
    size_t hidden = 0;
    for (size_t id = tree->nodes[parent].first_child; id != NONE; id = tree->nodes[id].next_sibling)
        if (!tree->nodes[id].kept) hidden += tree->nodes[id].census.processes;
    if (!tree->folding || hidden < 2) return others;

    for (size_t *link = &tree->nodes[parent].first_child; *link != NONE;) {
        struct node *node = &tree->nodes[*link];
        if (node->kept) {
            link = &node->next_sibling;
            continue;
        }
        struct row child = subtree_row(tree, *link);
        rows_absorb(tree->builder, &others, &child);
        *link = node->next_sibling;
    }
    tree->builder->rows->folded = true;
    return others;
}

static void add_tree(struct tree *tree) {
    struct level {
        size_t next;
        struct row others;
    } *levels = NULL;
    size_t depth = 0;
    struct row root_others = fold_children(tree, tree->count, 0);
    *APPEND(levels, depth) = (struct level){tree->nodes[tree->count].first_child, root_others};
    for (size_t deepest = 1; depth > 0;) {
        struct level *level = &levels[depth - 1];
        size_t id = level->next;
        if (id == NONE) {
            if (level->others.sums) rows_add(tree->builder, level->others);
            depth--;
            continue;
        }
        struct row row = shown_row(tree, id);
        level->next = tree->nodes[id].next_sibling;
        row.depth = depth - 1;
        row.last = level->next == NONE && !level->others.sums;
        add_process(tree, row, tree->nodes[id].first_child == NONE);
        if (depth == deepest) levels = xgrow(levels, deepest++, sizeof *levels);
        levels[depth].others = fold_children(tree, id, depth);
        levels[depth++].next = tree->nodes[id].first_child;
    }
    free(levels);
}

/* With --subtree the rows overlap, so there is no rest to sum. */
static void add_top(struct tree *tree, const struct rank_key *ranking, size_t count) {
    const struct row_figures *summary = tree->builder->summary;
    const struct view *view = tree->builder->view;
    struct row others = {.kind = ROW_OTHERS};
    for (size_t i = 0, shown = 0; i < count; i++) {
        size_t id = ranking[i].index;
        bool heads_others = is_branch(tree, id) && tree->nodes[id].depth < view->depth;
        if (heads_others && ranks_is_title(summary->first, repeats_example(summary->repeats, id)))
            continue;
        struct row row = shown_row(tree, id);
        if (shown++ < view->top)
            add_process(tree, row, true);
        else if (!view->subtree)
            rows_absorb(tree->builder, &others, &row);
    }
    if (others.sums) rows_add(tree->builder, others);
}

static struct rank_key *rank_processes(const struct tree *tree, size_t visible) {
    struct rank_key *ranking = xcalloc(visible, sizeof *ranking), *next = ranking;
    for (size_t id = 0; id < tree->count; id++) {
        if (!in_view(tree, id)) continue;
        struct row row = shown_row(tree, id);
        *next++ = rows_rank_key(tree->builder, &row, id);
    }
    rank_keys_sort(ranking, visible);
    return ranking;
}

/* Returns the number of processes that are within the view's depth. */
static size_t create_nodes(struct tree *tree) {
    size_t visible = 0;
    tree->nodes = xcalloc(tree->count + 1, sizeof *tree->nodes);
    tree->nodes[tree->count].first_child = NONE;
    for (size_t id = 0; id < tree->count; id++) {
        size_t parent = parent_of(tree, id);
        tree->nodes[id] = (struct node){.first_child = NONE,
                                        .census = rows_census(tree->builder, id),
                                        .depth = parent < id ? tree->nodes[parent].depth + 1 : 0};
        visible += in_view(tree, id);
    }
    return visible;
}

void rows_build_tree(struct builder *builder, const struct screen *screen) {
    const struct view *view = builder->view;
    const struct run *run = builder->summary->repeats->tree;
    struct tree tree = {
        .builder = builder, .processes = run->processes, .count = run->process_count};
    size_t visible = create_nodes(&tree);
    bool wants_every_row = view->all_rows || view->threads || view->execs || view->top;
    tree.folding = screen->width && visible > fold_longest_whole(screen) && !wants_every_row;
    if (tree.folding || view->subtree || visible < tree.count ||
        (tree.count && is_branch(&tree, 0)))
        sum_subtrees(&tree);

    struct rank_key *ranking =
        view->sort || view->top || tree.folding ? rank_processes(&tree, visible) : NULL;
    if (tree.folding) choose_kept(&tree, ranking, visible, fold_budget(screen));
    for (size_t i = view->sort ? visible : tree.count; i-- > 0;) {
        size_t id = view->sort ? ranking[i].index : i;
        if (in_view(&tree, id)) link_child(&tree, id);
    }
    if (view->top)
        add_top(&tree, ranking, visible);
    else
        add_tree(&tree);

    for (size_t id = 0; id < tree.count; id++) free(tree.nodes[id].sums);
    free(tree.nodes);
    free(ranking);
}
