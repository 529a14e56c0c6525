/* Sampled stacks merged by their functions' names, for js/call_tree.js. The root's children are
 * programs, and theirs are the outermost functions. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "report/runs/run.h"

struct call_path {
    const struct stack *stack;
    size_t owner;          /* the caller's own number for it */
    uint32_t program;      /* the number of a name, as are the next */
    const uint32_t *names; /* by the index of a frame in the stack's profile */
};

struct call_node {
    uint32_t depth, name;
    /* The paths that pass through it. Those that end in it come first, in their owners' order. */
    size_t first, own_end, end;
};

struct call_tree {
    struct call_path *paths;
    size_t path_count;
    struct call_node *nodes; /* in preorder, once it is built */
    size_t node_count;

    /* Gives the name by which a function is merged, for the tree to free. */
    char *(*name_of)(const char *function);
    json_t *numbers; /* each escaped name, with its number */
    const struct profile *last_profile;
    uint32_t **name_lists; /* for the paths' `names`; the last is that of `last_profile` */
    size_t name_list_count;
};

/* Start from a tree that is all zeros but for `name_of`. Add a profile's stacks one after another.
 */
void call_tree_add(struct call_tree *tree, const char *program, const struct profile *profile,
                   const struct stack *stack, size_t owner);
/* Sorts the paths, and makes the nodes. */
void call_tree_build(struct call_tree *tree);
void call_tree_destroy(struct call_tree *tree);

/* The members "names" and "nodes" of a JSON object, each with a comma after it. */
void call_tree_write(FILE *out, const struct call_tree *tree);
