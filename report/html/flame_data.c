/* The call trees behind the flame graphs of a run and of a comparison. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/compare/phrases.h"
#include "report/compare/sampling.h"
#include "report/export/json_out.h"
#include "report/html/call_tree.h"
#include "report/html/data.h"
#include "report/html/words.h"
#include "report/labels/distinct_labels.h"

/* Stacks of one process that differ only in their line numbers become one. */
static void write_leaves(FILE *out, const struct call_tree *tree) {
    const char *separator = "";
    for (size_t node = 0; node < tree->node_count; node++) {
        const struct call_path *path = tree->paths + tree->nodes[node].first;
        const struct call_path *end = tree->paths + tree->nodes[node].own_end;
        while (path < end) {
            size_t id = path->owner;
            uint64_t samples = 0, weight = 0;
            for (; path < end && path->owner == id; path++) {
                samples += path->stack->samples;
                weight += path->stack->weight;
            }
            fprintf(out, "%s%zu,%zu,%" PRIu64 ",%" PRIu64, separator, node, id, samples, weight);
            separator = ",";
        }
    }
}

void html_calls_write(FILE *out, const struct run *run) {
    struct call_tree tree = {.name_of = html_function_name};
    for (size_t id = 0; id < run->process_count; id++) {
        const struct profile *profile = run->processes[id]->profile;
        if (!profile) continue;
        char *program = distinct_labels_group(run->processes[id]);
        for (size_t i = 0; i < profile->stack_count; i++)
            call_tree_add(&tree, program, profile, &profile->stacks[i], id);
        free(program);
    }
    if (!tree.path_count) return;
    call_tree_build(&tree);
    fputs("\"calls\":{", out);
    call_tree_write(out, &tree);
    fputs("\"leaves\":[", out);
    write_leaves(out, &tree);
    fputs("]},\n", out);
    call_tree_destroy(&tree);
}

static char *compared_name(const char *function) {
    char *lasting = function_lasting_name(function), *name = html_function_name(lasting);
    free(lasting);
    return name;
}

/* A node is judged as a function is, by all the stacks that pass through it. */
static void write_node_changes(FILE *out, const struct call_tree *tree, struct sampling *sampling,
                               const struct pair *pair) {
    struct sampled_stack *sorted = xcalloc(tree->path_count, sizeof *sorted);
    for (size_t i = 0; i < tree->path_count; i++)
        sorted[i] = sampling->stacks[tree->paths[i].owner];
    for (size_t i = 0; i < tree->node_count; i++) {
        const struct call_node *node = &tree->nodes[i];
        struct change change =
            sampling_judge(sampling, pair, sorted + node->first, sorted + node->end);
        if (i) fputc(',', out);
        json_out_write(out,
                       json_pack("[ffss*]", change.values[OLD].number, change.values[NEW].number,
                                 phrase_change(&change).text, html_tone(&change)));
    }
    free(sorted);
}

void html_call_changes_write(FILE *out, const struct comparison *comparison,
                             const struct pair *pair) {
    struct sampling *sampling = sampling_create(comparison);
    struct call_tree tree = {.name_of = compared_name};
    for (size_t i = 0; i < sampling->count; i++) {
        const struct sampled_stack *sampled = &sampling->stacks[i];
        call_tree_add(&tree, sampled->program, sampled->profile, sampled->stack, i);
    }
    if (tree.path_count) {
        call_tree_build(&tree);
        fputs("\"calls\":{", out);
        call_tree_write(out, &tree);
        fprintf(out, "\"kind\":\"%s\",\"noun\":", pair->metrics[NEW]->is_clock ? "clock" : "count");
        json_out_write(out, json_out_escaped(pair->metrics[NEW]->noun));
        fputs(",\"changes\":[", out);
        write_node_changes(out, &tree, sampling, pair);
        fputs("]},\n", out);
    }
    call_tree_destroy(&tree);
    sampling_destroy(sampling);
}
