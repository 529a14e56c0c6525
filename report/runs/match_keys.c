#include "report/runs/match.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/distinct_args.h"
#include "report/runs/ranks.h"

/* What ends a path within an argument, which may be a whole shell script. */
#define PATH_ENDS " \t\n=:;,'\"<>|&()"

enum { SHORTEST_RANDOM_WORD = 6, TITLE_WORDS = 2, WHOLE_PATH = 1000 };

/* Every level has the program's name, the source or other files that it was given, and the first
 * words of its title. A depth is the number of components kept at the end of a path. */
static const struct level {
    enum { NO_OTHER_ARGS, PATH_ARGS, ALL_ARGS } args;
    unsigned arg_depth, folder_depth;
    bool whole_title;
} levels[MATCH_LEVELS] = {
    {ALL_ARGS, WHOLE_PATH, WHOLE_PATH, true},
    {ALL_ARGS, 3, 2, true},
    {ALL_ARGS, 2, 1, true},
    {ALL_ARGS, 2, 0, false},
    {PATH_ARGS, 2, 1, false},
    {ALL_ARGS, 1, 0, false},
    {NO_OTHER_ARGS, 0, 0, false},
};

struct match_keys {
    const struct run *run;
    uint64_t *known_words; /* sorted hashes of the other run's words that look random */
    size_t known_count;
    bool has_titles, has_folders; /* both runs recorded them */
    const char **root_folders;    /* by id: the folder of its topmost ancestor that has one */
    struct match_key *at[MATCH_LEVELS];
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

/* A number, such as a pid, or what mkstemp and its like could have made. */
static bool looks_random(const char *word, size_t length) {
    size_t digits = 0, capitals = 0;
    for (size_t i = 0; i < length; i++) {
        digits += isdigit((unsigned char)word[i]) != 0;
        capitals += isupper((unsigned char)word[i]) != 0;
    }
    if (digits == length) return length > 0;
    return length >= SHORTEST_RANDOM_WORD && (digits || capitals || strncmp(word, "tmp", 3) == 0);
}

static int compare_words(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static void learn_words(struct match_keys *keys, const char *text, size_t size) {
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = word_length(text + at);
        if (looks_random(text + at, length))
            *APPEND(keys->known_words, keys->known_count) = hash_text(0, text + at, length);
    }
}

static void learn_run(struct match_keys *keys, const struct run *other) {
    for (size_t id = 0; id < other->process_count; id++) {
        const struct process *process = other->processes[id];
        learn_words(keys, process->args->text, process->args->size);
        if (process->title) learn_words(keys, process->title, strlen(process->title));
        if (process->cwd) learn_words(keys, process->cwd, strlen(process->cwd));
    }
    if (keys->known_words)
        qsort(keys->known_words, keys->known_count, sizeof *keys->known_words, compare_words);
}

/* Leaves out each word that looks random and that the other run never uses. `end` is not inside a
 * word. */
static uint64_t hash_words(const struct match_keys *keys, uint64_t hash, const char *text,
                           const char *end) {
    for (size_t length; text < end; text += length + 1) {
        length = word_length(text);
        uint64_t word = hash_text(0, text, length);
        bool kept = !looks_random(text, length) ||
                    (keys->known_words && bsearch(&word, keys->known_words, keys->known_count,
                                                  sizeof word, compare_words));
        hash =
            mix(mix(hash, kept ? word : 0), text + length < end ? (unsigned char)text[length] : 0);
    }
    return mix(hash, 0);
}

/* A copy with "." for each mention of the root's folder, which may be NULL. */
static char *relative_to(const char *root, const char *text) {
    char *copy = xstrdup(text);
    size_t length = root ? strlen(root) : 0;
    char *to = copy;
    for (const char *at = text; *at;) {
        bool found =
            length > 1 && strncmp(at, root, length) == 0 && strchr("/" PATH_ENDS, at[length]);
        *to++ = (char)(found ? '.' : *at);
        at += found ? length : 1;
    }
    *to = '\0';
    return copy;
}

static const char *path_tail(const char *path, const char *end, unsigned depth) {
    const char *at = end > path ? end - 1 : end; /* a final slash separates nothing */
    while (at > path && (at[-1] != '/' || --depth > 0)) at--;
    return at;
}

static uint64_t hash_paths(const struct match_keys *keys, uint64_t hash, size_t id,
                           const char *text, unsigned depth) {
    char *relative = relative_to(keys->root_folders[id], text);
    for (const char *path = relative;;) {
        const char *end = path + strcspn(path, PATH_ENDS);
        hash = mix(hash_words(keys, hash, path_tail(path, end, depth), end), (unsigned char)*end);
        if (!*end) break;
        path = end + 1;
    }
    free(relative);
    return hash;
}

static uint64_t hash_base_name(const struct match_keys *keys, uint64_t hash, const char *path) {
    const char *name = distinct_args_base_name(path);
    return hash_words(keys, hash, name, name + strlen(name));
}

/* A source file's name is never taken to be random: test101.c is not test102.c. */
static uint64_t hash_file(const struct match_keys *keys, uint64_t hash, const char *arg,
                          enum arg_kind kind) {
    const char *name = distinct_args_base_name(arg);
    return kind == ARG_SOURCE ? hash_text(hash, name, strlen(name))
                              : hash_base_name(keys, hash, arg);
}

static uint64_t hash_command(const struct match_keys *keys, const struct level *level,
                             const struct process *process) {
    const struct args *args = process->args;
    const char *before = args_first(args);
    if (!before) return 0;
    uint64_t hash = level->arg_depth == WHOLE_PATH
                        ? hash_paths(keys, 0, process->id, before, WHOLE_PATH)
                        : hash_base_name(keys, 0, before);
    enum arg_kind best = distinct_args_best(args);
    for (const char *arg; (arg = args_next(args, before)); before = arg) {
        if (best != ARG_OTHER && distinct_args_of(before, arg) == best)
            hash = hash_file(keys, hash, arg, best);
        bool is_path = arg[0] != '-' && strchr(arg, '/');
        if (level->args == ALL_ARGS || (level->args == PATH_ARGS && is_path))
            hash = hash_paths(keys, hash, process->id, arg, level->arg_depth);
    }
    return hash;
}

/* A server's title starts with its role, and often ends with what it happens to be doing. */
static uint64_t hash_title(const struct match_keys *keys, uint64_t hash, const struct level *level,
                           const struct process *process) {
    char *title = xstrdup(process->title), *end = title;
    for (int i = 0; i < TITLE_WORDS; i++) {
        end += strspn(end, " ");
        end += strcspn(end, " ");
    }
    if (!level->whole_title) *end = '\0';
    hash = hash_paths(keys, hash, process->id, title, level->whole_title ? level->arg_depth : 1);
    free(title);
    return hash;
}

/* A rank may land on another host each time, so only its number counts. */
static uint64_t hash_process(const struct match_keys *keys, const struct level *level,
                             const struct process *process) {
    int rank = ranks_rank_of(process);
    if (rank != NOT_MEASURED) return mix(0, (uint64_t)rank);
    uint64_t hash = hash_command(keys, level, process);
    if (keys->has_titles && process->title) hash = hash_title(keys, hash, level, process);
    if (keys->has_folders && process->cwd && level->folder_depth)
        hash = hash_paths(keys, hash, process->id, process->cwd, level->folder_depth);
    return hash;
}

const struct match_key *match_keys_at(struct match_keys *keys, size_t level) {
    if (keys->at[level]) return keys->at[level];
    struct match_key *all = keys->at[level] = xcalloc(keys->run->process_count, sizeof *all);
    /* Children come before their parents here, and leave the sum of their keys in `subtree`. */
    for (size_t id = keys->run->process_count; id-- > 0;) {
        const struct process *process = keys->run->processes[id];
        all[id].own = hash_process(keys, &levels[level], process);
        all[id].subtree = mix(mix(0, all[id].subtree), all[id].own);
        if (process->parent != NO_PARENT) all[process->parent].subtree += all[id].subtree;
    }
    return all;
}

static bool has_titles(const struct run *run) {
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->title && !ranks_is_branch(run->processes[id])) return true;
    return false;
}

static bool has_folders(const struct run *run) {
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->cwd) return true;
    return false;
}

struct match_keys *match_keys_create(const struct run *run, const struct run *other) {
    struct match_keys *keys = xcalloc(1, sizeof *keys);
    keys->run = run;
    keys->has_titles = has_titles(run) && has_titles(other);
    keys->has_folders = has_folders(run) && has_folders(other);
    keys->root_folders = xcalloc(run->process_count, sizeof *keys->root_folders);
    for (size_t id = 0; keys->has_folders && id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        const char *above =
            process->parent == NO_PARENT ? NULL : keys->root_folders[process->parent];
        keys->root_folders[id] = above ? above : process->cwd;
    }
    learn_run(keys, other);
    return keys;
}

void match_keys_destroy(struct match_keys *keys) {
    for (size_t level = 0; level < MATCH_LEVELS; level++) free(keys->at[level]);
    free(keys->root_folders);
    free(keys->known_words);
    free(keys);
}
