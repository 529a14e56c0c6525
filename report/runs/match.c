/* Roots are matched first, then the children of each matched pair. Siblings are first paired where
 * a key is unique on both sides, from the strictest key to the loosest. Those that are left go
 * through the keys again, and equal ones are paired in their order of birth. */
#include "report/runs/match.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

struct candidate {
    uint64_t key;
    size_t id;
};

struct tree {
    struct match_keys *keys;
    size_t *first_child, *next_sibling; /* first_child[process_count] is the first root */
    bool *matched;
    struct candidate *candidates; /* the unmatched children of one parent */
    size_t count;
};

struct matching {
    struct tree from, to;
    size_t *matches;
    bool *by_order;
};

enum pairing { PAIR_UNIQUE, PAIR_IN_ORDER };
enum extent { WITH_SUBTREE, ALONE };

static struct tree tree_create(const struct run *run, const struct run *other) {
    size_t count = run->process_count;
    struct tree tree = {
        .keys = match_keys_create(run, other),
        .first_child = xcalloc(count + 1, sizeof *tree.first_child),
        .next_sibling = xcalloc(count, sizeof *tree.next_sibling),
        .matched = xcalloc(count, sizeof *tree.matched),
        .candidates = xcalloc(count, sizeof *tree.candidates),
    };
    for (size_t id = 0; id <= count; id++) tree.first_child[id] = NO_MATCH;
    for (size_t id = count; id-- > 0;) {
        size_t parent =
            run->processes[id]->parent == NO_PARENT ? count : run->processes[id]->parent;
        tree.next_sibling[id] = tree.first_child[parent];
        tree.first_child[parent] = id;
    }
    return tree;
}

static void tree_destroy(struct tree *tree) {
    match_keys_destroy(tree->keys);
    free(tree->first_child);
    free(tree->next_sibling);
    free(tree->matched);
    free(tree->candidates);
}

static void list_unmatched(struct tree *tree, size_t parent) {
    tree->count = 0;
    for (size_t id = tree->first_child[parent]; id != NO_MATCH; id = tree->next_sibling[id])
        if (!tree->matched[id]) tree->candidates[tree->count++] = (struct candidate){.id = id};
}

static int compare_candidates(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void sort_by_key(struct tree *tree, size_t level, enum extent extent) {
    const struct match_key *keys = match_keys_at(tree->keys, level);
    for (size_t i = 0; i < tree->count; i++) {
        const struct match_key *key = &keys[tree->candidates[i].id];
        tree->candidates[i].key = extent == ALONE ? key->own : key->subtree;
    }
    qsort(tree->candidates, tree->count, sizeof *tree->candidates, compare_candidates);
}

static size_t count_equal(const struct tree *tree, size_t start, uint64_t key) {
    size_t end = start;
    while (end < tree->count && tree->candidates[end].key == key) end++;
    return end - start;
}

static void pair_equal_keys(struct matching *matching, enum pairing pairing) {
    struct tree *from = &matching->from, *to = &matching->to;
    for (size_t a = 0, b = 0; a < from->count && b < to->count;) {
        uint64_t key = MIN(from->candidates[a].key, to->candidates[b].key);
        size_t from_count = count_equal(from, a, key), to_count = count_equal(to, b, key);
        bool unique = from_count == 1 && to_count == 1;
        size_t pairs = unique || pairing == PAIR_IN_ORDER ? MIN(from_count, to_count) : 0;
        for (size_t i = 0; i < pairs; i++) {
            size_t from_id = from->candidates[a + i].id, to_id = to->candidates[b + i].id;
            assert(!from->matched[from_id] && !to->matched[to_id]);
            matching->matches[from_id] = to_id;
            matching->by_order[from_id] = !unique;
            from->matched[from_id] = to->matched[to_id] = true;
        }
        a += from_count;
        b += to_count;
    }
}

/* Returns whether both parents have children left. */
static bool list_candidates(struct matching *matching, size_t from_parent, size_t to_parent) {
    list_unmatched(&matching->from, from_parent);
    list_unmatched(&matching->to, to_parent);
    return matching->from.count && matching->to.count;
}

static void match_children(struct matching *matching, size_t from_parent, size_t to_parent) {
    for (enum pairing pairing = PAIR_UNIQUE; pairing <= PAIR_IN_ORDER; pairing++) {
        for (size_t level = 0; level < MATCH_LEVELS; level++) {
            for (enum extent extent = WITH_SUBTREE; extent <= ALONE; extent++) {
                if (!list_candidates(matching, from_parent, to_parent)) return;
                sort_by_key(&matching->from, level, extent);
                sort_by_key(&matching->to, level, extent);
                pair_equal_keys(matching, pairing);
            }
        }
    }
}

size_t *match_processes_noting_order(const struct run *from, const struct run *to, bool *by_order) {
    size_t *matches = xcalloc(from->process_count, sizeof *matches);
    struct matching matching = {tree_create(from, to), tree_create(to, from), matches, by_order};
    for (size_t id = 0; id < from->process_count; id++) {
        matches[id] = NO_MATCH;
        by_order[id] = false;
    }
    match_children(&matching, from->process_count, to->process_count);
    /* Roots are paired whatever they run: their keys are still 0, and so equal. */
    if (list_candidates(&matching, from->process_count, to->process_count))
        pair_equal_keys(&matching, PAIR_IN_ORDER);
    for (size_t id = 0; id < from->process_count; id++) {
        if (matches[id] == NO_MATCH) continue;
        size_t parent = from->processes[id]->parent;
        by_order[id] |= parent != NO_PARENT && by_order[parent];
        match_children(&matching, id, matches[id]);
    }
    tree_destroy(&matching.from);
    tree_destroy(&matching.to);
    return matches;
}

size_t *match_processes(const struct run *from, const struct run *to) {
    bool *by_order = xcalloc(from->process_count, sizeof *by_order);
    size_t *matches = match_processes_noting_order(from, to, by_order);
    free(by_order);
    return matches;
}
