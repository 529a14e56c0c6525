/* Roots are matched first, then the children of each matched pair, in several rounds. Each round
 * pairs those with equal keys, in their order of birth, and each key asks less than the last. */
#include "report/runs/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_args.h"
#include "report/runs/ranks.h"

enum key {
    KEY_SUBTREE, /* the same command, with the same commands below it */
    KEY_COMMAND,
    KEY_FILES, /* the same program on the same files, whatever its options */
    KEY_ANY,   /* for roots only */
    KEYS
};

enum { SHORTEST_MADE_UP_WORD = 6 };

struct entry {
    uint64_t key;
    size_t id;
};

struct side {
    const struct run *run;
    uint64_t *words; /* sorted hashes of the words that might be made up */
    size_t word_count;
    uint64_t (*keys)[KEYS];
    size_t *first_child, *next_sibling; /* first_child[process_count] is the first root */
    bool *matched;
    struct entry *entries;
};

static uint64_t mix(uint64_t hash, uint64_t more) {
    hash = (hash ^ more ^ hash >> 32) * 0x9e3779b97f4a7c15U + 1;
    return hash ^ hash >> 29;
}

static uint64_t hash_text(uint64_t hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) hash = mix(hash, (unsigned char)text[i]);
    return mix(hash, 0);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length])) length++;
    return length;
}

/* A number, or what mkstemp and its like could have made. */
static bool might_be_made_up(const char *word, size_t length) {
    size_t digits = 0, capitals = 0;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)word[i]) != 0;
        capitals += isupper((unsigned char)word[i]) != 0;
    }
    if (digits == length) return length > 0;
    return length >= SHORTEST_MADE_UP_WORD && (digits || capitals || strncmp(word, "tmp", 3) == 0);
}

static int compare_words(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void collect_words(struct side *side) {
    for (size_t id = 0; id < side->run->process_count; id++) {
        const struct args *args = side->run->processes[id]->args;
        for (size_t at = 0, length; at < args->size; at += length + 1) {
            length = word_length(args->text + at);
            if (might_be_made_up(args->text + at, length))
                *APPEND(side->words, side->word_count) = hash_text(0, args->text + at, length);
        }
    }
    if (side->words) qsort(side->words, side->word_count, sizeof *side->words, compare_words);
}

/* Leaves out each word that might be made up and that the other run never uses. */
static uint64_t hash_steady(uint64_t hash, const char *text, const struct side *other) {
    for (;;) {
        size_t length = word_length(text);
        uint64_t word = hash_text(0, text, length);
        bool steady = !might_be_made_up(text, length) ||
                      (other->words &&
                       bsearch(&word, other->words, other->word_count, sizeof word, compare_words));
        hash = mix(mix(hash, steady ? word : 0), (unsigned char)text[length]);
        if (!text[length]) return hash;
        text += length + 1;
    }
}

/* A source file's own name is never taken to be made up: test101.c is not test102.c. */
static uint64_t hash_file(uint64_t hash, const char *arg, enum telling telling,
                          const struct side *other) {
    const char *name = distinct_args_base_name(arg);
    return telling == TELLS_SOURCE ? hash_text(hash, name, strlen(name))
                                   : hash_steady(hash, name, other);
}

static void hash_command(uint64_t *keys, const struct args *args, const struct side *other) {
    const char *before = args_first(args);
    if (!before) return;
    enum telling best = distinct_args_best(args);
    keys[KEY_FILES] = keys[KEY_COMMAND] = hash_file(0, before, TELLS_FILE, other);
    for (const char *arg; (arg = args_next(args, before)); before = arg) {
        if (best != TELLS_NOTHING && distinct_args_of(before, arg) == best)
            keys[KEY_FILES] = hash_file(keys[KEY_FILES], arg, best, other);
        keys[KEY_COMMAND] = hash_steady(keys[KEY_COMMAND], arg, other);
    }
    keys[KEY_COMMAND] = mix(keys[KEY_COMMAND], keys[KEY_FILES]);
}

/* A rank may land on another host each time. */
static void hash_process(uint64_t *keys, const struct process *process, const struct side *other) {
    int rank = ranks_rank_of(process);
    if (rank == NOT_MEASURED)
        hash_command(keys, process->args, other);
    else
        keys[KEY_FILES] = keys[KEY_COMMAND] = mix(0, (uint64_t)rank);
}

static void index_side(struct side *side, const struct side *other) {
    size_t count = side->run->process_count;
    side->keys = xcalloc(count + 1, sizeof *side->keys);
    side->first_child = xcalloc(count + 1, sizeof *side->first_child);
    side->next_sibling = xcalloc(count, sizeof *side->next_sibling);
    side->matched = xcalloc(count, sizeof *side->matched);
    side->entries = xcalloc(count, sizeof *side->entries);
    for (size_t id = 0; id <= count; id++) side->first_child[id] = NO_MATCH;
    for (size_t id = count; id-- > 0;) {
        const struct process *process = side->run->processes[id];
        size_t parent = process->parent == NO_PARENT ? count : process->parent;
        uint64_t *keys = side->keys[id];
        hash_process(keys, process, other);
        /* Until now this held a sum over the children, in which their order doesn't count. */
        keys[KEY_SUBTREE] = mix(mix(0, keys[KEY_SUBTREE]), keys[KEY_COMMAND]);
        side->keys[parent][KEY_SUBTREE] += keys[KEY_SUBTREE];
        side->next_sibling[id] = side->first_child[parent];
        side->first_child[parent] = id;
    }
}

static void free_side(struct side *side) {
    free(side->words);
    free(side->keys);
    free(side->first_child);
    free(side->next_sibling);
    free(side->matched);
    free(side->entries);
}

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static size_t list_unmatched(struct side *side, size_t parent, enum key key) {
    size_t count = 0;
    for (size_t id = side->first_child[parent]; id != NO_MATCH; id = side->next_sibling[id])
        if (!side->matched[id]) side->entries[count++] = (struct entry){side->keys[id][key], id};
    qsort(side->entries, count, sizeof *side->entries, compare_entries);
    return count;
}

static void match_children(struct side *from, size_t from_parent, struct side *to, size_t to_parent,
                           size_t *matches) {
    enum key last = from_parent == from->run->process_count ? KEY_ANY : KEY_FILES;
    for (enum key key = 0; key <= last; key++) {
        const struct entry *a = from->entries, *a_end = a + list_unmatched(from, from_parent, key);
        const struct entry *b = to->entries, *b_end = b + list_unmatched(to, to_parent, key);
        while (a < a_end && b < b_end) {
            uint64_t a_key = a->key, b_key = b->key;
            if (a_key == b_key) {
                matches[a->id] = b->id;
                from->matched[a->id] = to->matched[b->id] = true;
            }
            a += a_key <= b_key;
            b += b_key <= a_key;
        }
    }
}

size_t *match_processes(const struct run *from, const struct run *to) {
    struct side a = {.run = from}, b = {.run = to};
    collect_words(&a);
    collect_words(&b);
    index_side(&a, &b);
    index_side(&b, &a);

    size_t *matches = xcalloc(from->process_count, sizeof *matches);
    for (size_t id = 0; id < from->process_count; id++) matches[id] = NO_MATCH;
    match_children(&a, from->process_count, &b, to->process_count, matches);
    for (size_t id = 0; id < from->process_count; id++)
        if (matches[id] != NO_MATCH) match_children(&a, id, &b, matches[id], matches);
    free_side(&a);
    free_side(&b);
    return matches;
}
