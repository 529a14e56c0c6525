#include "report/html/call_tree.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/html/words.h"

static uint32_t number_of(struct call_tree *tree, char *name) {
    if (!tree->numbers) tree->numbers = json_object();
    return (uint32_t)html_number_text(tree->numbers, name);
}

static const uint32_t *names_of(struct call_tree *tree, const struct profile *profile) {
    if (profile != tree->last_profile) {
        uint32_t *names = xcalloc(profile->frame_count, sizeof *names);
        for (size_t i = 0; i < profile->frame_count; i++)
            names[i] = number_of(tree, tree->name_of(profile->frames[i].function));
        *APPEND(tree->name_lists, tree->name_list_count) = names;
        tree->last_profile = profile;
    }
    return tree->name_lists[tree->name_list_count - 1];
}

void call_tree_add(struct call_tree *tree, const char *program, const struct profile *profile,
                   const struct stack *stack, size_t owner) {
    struct call_path path = {stack, owner, number_of(tree, xstrdup(program)),
                             names_of(tree, profile)};
    *APPEND(tree->paths, tree->path_count) = path;
}

/* The depth of the node in which it ends. */
static size_t depth_of(const struct call_path *path) {
    return 1 + path->stack->depth;
}

static uint32_t name_at(const struct call_path *path, size_t depth) {
    return depth == 1 ? path->program : path->names[path->stack->frames[depth_of(path) - depth]];
}

/* The depth of the last node that both pass through. */
static size_t shared_depth(const struct call_path *a, const struct call_path *b) {
    size_t depth = 0;
    while (depth < depth_of(a) && depth < depth_of(b) &&
           name_at(a, depth + 1) == name_at(b, depth + 1))
        depth++;
    return depth;
}

static int compare_paths(const void *left, const void *right) {
    const struct call_path *a = left, *b = right;
    size_t shared = shared_depth(a, b);
    if (shared < depth_of(a) && shared < depth_of(b))
        return name_at(a, shared + 1) < name_at(b, shared + 1) ? -1 : 1;
    if (depth_of(a) != depth_of(b)) return depth_of(a) < depth_of(b) ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

void call_tree_build(struct call_tree *tree) {
    size_t deepest = 0;
    for (size_t i = 0; i < tree->path_count; i++)
        if (depth_of(&tree->paths[i]) > deepest) deepest = depth_of(&tree->paths[i]);
    if (tree->paths) qsort(tree->paths, tree->path_count, sizeof *tree->paths, compare_paths);

    size_t *trail = xcalloc(deepest + 1, sizeof *trail); /* the nodes of the path, by depth */
    *APPEND(tree->nodes, tree->node_count) = (struct call_node){0};
    for (size_t i = 0; i < tree->path_count; i++) {
        const struct call_path *path = &tree->paths[i];
        size_t shared = i ? shared_depth(path - 1, path) : 0;
        for (size_t depth = shared + 1; depth <= depth_of(path); depth++) {
            trail[depth] = tree->node_count;
            *APPEND(tree->nodes, tree->node_count) = (struct call_node){
                .depth = (uint32_t)depth, .name = name_at(path, depth), .first = i, .own_end = i};
        }
        for (size_t depth = 0; depth <= depth_of(path); depth++)
            tree->nodes[trail[depth]].end = i + 1;
        tree->nodes[trail[depth_of(path)]].own_end = i + 1;
    }
    free(trail);
}

void call_tree_destroy(struct call_tree *tree) {
    for (size_t i = 0; i < tree->name_list_count; i++) free(tree->name_lists[i]);
    free(tree->name_lists);
    json_decref(tree->numbers);
    free(tree->nodes);
    free(tree->paths);
}

void call_tree_write(FILE *out, const struct call_tree *tree) {
    fputs("\"names\":", out);
    json_out_write(out, html_numbered_texts(tree->numbers));
    fputs(",\n\"nodes\":[", out);
    for (size_t i = 0; i < tree->node_count; i++)
        fprintf(out, "%s%" PRIu32 ",%" PRIu32, i ? "," : "", tree->nodes[i].depth,
                tree->nodes[i].name);
    fputs("],\n", out);
}
