#include "report/labels/distinct_words.h"

#include <assert.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "report/runs/distinct_args.h"

enum { MOST_TRIES = 12, LONGEST_CLASSIFIED = 512 };
static const char separators[] = " \t\n";

/* A word that some of the commands have. */
struct word {
    const char *text;
    size_t length;
    size_t commands, last_command;
    size_t unique_end; /* the offset of its shortest end, in whole folders, that no other has */
    enum arg_kind kind;
    bool temporary;
    UT_hash_handle hh;
};

struct distinct_words {
    struct word *programs, *arguments, *folders;
    size_t commands;
    bool ends_found;
};

/* A word in its place in one command. */
struct use {
    const struct word *word;
    bool kept;
};

struct draft {
    const char *program;
    struct use *uses;
    size_t count;
    bool of_files; /* shown as its program, some files and one ellipsis */
    size_t width;
    enum charset charset;
};

struct distinct_words *distinct_words_create(void) {
    return xcalloc(1, sizeof(struct distinct_words));
}

static void free_table(struct word *table) {
    struct word *word = table;
    HASH_CLEAR(hh, table);
    while (word) {
        struct word *next = word->hh.next;
        free(word);
        word = next;
    }
}

void distinct_words_destroy(struct distinct_words *words) {
    free_table(words->programs);
    free_table(words->arguments);
    free_table(words->folders);
    free(words);
}

static struct word *find(struct word *table, const char *text, size_t length) {
    struct word *word;
    HASH_FIND(hh, table, text, length, word);
    return word;
}

static void count_word(struct word **table, const char *text, size_t length, size_t command) {
    struct word *word = find(*table, text, length);
    if (!word) {
        char copy[LONGEST_CLASSIFIED + 1] = "";
        if (length <= LONGEST_CLASSIFIED) memcpy(copy, text, length), copy[length] = '\0';
        word = xcalloc(1, sizeof *word);
        *word = (struct word){.text = text,
                              .length = length,
                              .kind = distinct_args_of("", copy),
                              .temporary = distinct_args_has_temporary(copy)};
        HASH_ADD_KEYPTR(hh, *table, text, length, word);
    }
    word->commands += word->last_command != command;
    word->last_command = command;
}

/* Moves `at` to the next word of an argument, and returns its length; 0 at the end. */
static size_t next_word(const char **at) {
    *at += strspn(*at, separators);
    return strcspn(*at, separators);
}

void distinct_words_add(struct distinct_words *words, const struct args *args, const char *cwd) {
    assert(!words->ends_found);
    size_t command = ++words->commands;
    if (cwd) count_word(&words->folders, cwd, strlen(cwd), command);
    if (!args->count) return;
    count_word(&words->programs, args->text, strlen(args->text), command);
    for (const char *arg = args->text; (arg = args_next(args, arg));) {
        size_t length;
        for (const char *at = arg; (length = next_word(&at)); at += length)
            count_word(&words->arguments, at, length, command);
    }
}

static size_t common_end(const struct word *a, const struct word *b) {
    size_t same = 0, most = MIN(a->length, b->length);
    while (same < most && a->text[a->length - 1 - same] == b->text[b->length - 1 - same]) same++;
    return same;
}

static int compare_backwards(const struct word *a, const struct word *b) {
    size_t same = common_end(a, b);
    if (same == a->length || same == b->length) return (same < a->length) - (same < b->length);
    return (unsigned char)a->text[a->length - 1 - same] -
           (unsigned char)b->text[b->length - 1 - same];
}

/* Finds the shortest end of each path that no other has. Sorted by their reversed text, the paths
 * that share the longest ends are neighbours. */
static void find_unique_ends(struct word **table) {
    HASH_SORT(*table, compare_backwards);
    for (struct word *word = *table; word; word = word->hh.next) {
        size_t shared = MAX(word->hh.prev ? common_end(word, word->hh.prev) : 0,
                            word->hh.next ? common_end(word, word->hh.next) : 0);
        size_t start = word->length - MIN(shared + 1, word->length);
        while (start && (word->text[start - 1] != '/' || word->text[start] == '/')) start--;
        word->unique_end = start > strlen("./") ? start : 0;
    }
}

static char *put_word(char *end, const struct draft *draft, const struct word *word) {
    const char *ellipsis = label_ellipsis(draft->charset);
    size_t start = word->unique_end;
    const char *equals = memchr(word->text, '=', start);
    size_t option = equals ? (size_t)(equals + 1 - word->text) : 0;
    if (option || !draft->of_files) {
        if (start <= option + strlen(".../")) return mempcpy(end, word->text, word->length);
        end = stpcpy(mempcpy(end, word->text, option), ellipsis);
        start--;
    }
    return mempcpy(end, word->text + start, word->length - start);
}

/* A label ends in an ellipsis if words were left out, unless a word that matters needs the room. */
enum ending { WITH_ELLIPSIS, WITHOUT_ELLIPSIS };

/* The program and the kept words, with an ellipsis for each gap. */
static char *render(const struct draft *draft, enum ending ending) {
    const char *ellipsis = label_ellipsis(draft->charset);
    size_t room = strlen(draft->program) + sizeof " ...";
    for (size_t i = 0; i < draft->count; i++)
        if (draft->uses[i].kept) room += draft->uses[i].word->length + 2 * sizeof " ...";
    char *text = xcalloc(room, 1), *end = stpcpy(text, draft->program);
    bool in_gap = false;
    for (const struct use *use = draft->uses; use < draft->uses + draft->count; use++) {
        in_gap |= !use->kept;
        if (!use->kept) continue;
        if (in_gap && !draft->of_files) {
            end = stpcpy(stpcpy(end, " "), ellipsis);
            in_gap = false;
        }
        end = put_word(stpcpy(end, " "), draft, use->word);
    }
    if (in_gap && ending == WITH_ELLIPSIS) stpcpy(stpcpy(end, " "), ellipsis);
    char *label = label_escape(text, draft->charset);
    free(text);
    return label;
}

static bool fits(const struct draft *draft, enum ending ending) {
    char *label = render(draft, ending);
    size_t width = label_width(label);
    free(label);
    return width <= draft->width;
}

static bool try_to_keep(struct draft *draft, struct use *use, enum ending ending) {
    use->kept = true;
    use->kept = fits(draft, ending);
    return use->kept;
}

static bool is_kept(const struct draft *draft, const struct word *word) {
    for (size_t i = 0; i < draft->count; i++) {
        const struct word *kept = draft->uses[i].word;
        if (draft->uses[i].kept && common_end(kept, word) >= word->length - word->unique_end)
            return true;
    }
    return false;
}

/* The rarest first; of those, a source file before another file, and a word before an option. */
static int by_worth(const void *left, const void *right) {
    const struct use *a_use = *(struct use *const *)left, *b_use = *(struct use *const *)right;
    const struct word *a = a_use->word, *b = b_use->word;
    if (a->temporary != b->temporary) return a->temporary - b->temporary;
    if (a->commands != b->commands) return a->commands < b->commands ? -1 : 1;
    if (a->kind != b->kind) return a->kind > b->kind ? -1 : 1;
    if ((*a->text == '-') != (*b->text == '-')) return *a->text == '-' ? 1 : -1;
    return (a_use > b_use) - (a_use < b_use);
}

/* Keeps words that not all the commands have, until one is this command's alone. */
static void keep_rare_words(struct draft *draft, size_t commands, enum temporary_files temporary) {
    struct use **rare = xcalloc(draft->count, sizeof *rare);
    size_t count = 0;
    for (struct use *use = draft->uses; use < draft->uses + draft->count; use++)
        if (use->word->commands < commands &&
            (!use->word->temporary || temporary == WITH_TEMPORARY_FILES))
            rare[count++] = use;
    qsort(rare, count, sizeof *rare, by_worth);
    for (size_t i = 0; i < count && i < MOST_TRIES; i++)
        if (!is_kept(draft, rare[i]->word) && try_to_keep(draft, rare[i], WITHOUT_ELLIPSIS) &&
            rare[i]->word->commands == 1)
            break;
    free(rare);
}

/* Spends what room is left on saying what the command is: its main file, or else its start. */
static void keep_context(struct draft *draft) {
    struct use *main_file = draft->uses, *end = draft->uses + draft->count;
    for (struct use *use = draft->uses; use < end; use++) {
        if (!draft->of_files && !use->kept &&
            (use == draft->uses + MOST_TRIES || !try_to_keep(draft, use, WITH_ELLIPSIS)))
            return;
        if (use->word->kind > main_file->word->kind ||
            (use->word->kind == main_file->word->kind && use->kept))
            main_file = use;
    }
    if (draft->of_files && main_file < end && !is_kept(draft, main_file->word))
        try_to_keep(draft, main_file, WITH_ELLIPSIS);
}

/* The whole command with `program` for its name, or NULL if that doesn't fit. */
static char *whole_command(const struct draft *draft, const struct args *args) {
    size_t skipped = args->count ? strlen(args->text) + 1 : 0, rest = args->size - skipped;
    size_t name = strlen(draft->program) + 1;
    if (rest / MB_LEN_MAX > draft->width) return NULL;
    struct args *renamed = xcalloc(1, sizeof *renamed + name + rest);
    memcpy(mempcpy(renamed->text, draft->program, name), args->text + skipped, rest);
    renamed->size = name + rest;
    renamed->count = MAX(args->count, 1);
    char *label = label_full(renamed, draft->charset);
    free(renamed);
    if (label_width(label) <= draft->width) return label;
    free(label);
    return NULL;
}

/* Returns whether the command has a word, or a program, that no other has. */
static bool begin_draft(struct draft *draft, const struct distinct_words *words,
                        const struct args *args) {
    draft->program = distinct_args_program(args);
    if (!args->count) return false;
    const struct word *program = find(words->programs, args->text, strlen(args->text));
    if (program->commands < words->commands) draft->program = args->text + program->unique_end;
    if (draft->width == SIZE_MAX) draft->program = args->text;
    draft->of_files = distinct_args_best(args) != ARG_OTHER;

    bool unique = program->commands == 1;
    for (const char *arg = args->text; (arg = args_next(args, arg));) {
        size_t length;
        for (const char *at = arg; (length = next_word(&at)); at += length) {
            const struct word *word = find(words->arguments, at, length);
            *APPEND(draft->uses, draft->count) = (struct use){word, false};
            unique |= word->commands == 1 && !word->temporary;
        }
    }
    return unique;
}

static char *folder_suffix(const struct distinct_words *words, const char *cwd, size_t width,
                           enum charset charset) {
    const struct word *folder = cwd ? find(words->folders, cwd, strlen(cwd)) : NULL;
    size_t room = width - width / 3;
    if (!folder || folder->commands == words->commands || room <= strlen(" (in )"))
        return xstrdup("");
    char *name = label_fit(cwd + folder->unique_end, room - strlen(" (in )"), charset);
    char *suffix = xasprintf(" (in %s)", name);
    free(name);
    return suffix;
}

char *distinct_words_label(struct distinct_words *words, const struct args *args, const char *cwd,
                           enum temporary_files temporary, size_t width, enum charset charset) {
    if (!words->ends_found) {
        find_unique_ends(&words->programs);
        find_unique_ends(&words->arguments);
        find_unique_ends(&words->folders);
        words->ends_found = true;
    }
    struct draft draft = {.width = width, .charset = charset};
    bool unique = begin_draft(&draft, words, args);
    char *suffix = folder_suffix(words, unique ? NULL : cwd, width, charset);
    draft.width -= label_width(suffix);
    char *command = whole_command(&draft, args);
    if (!command) {
        keep_rare_words(&draft, words->commands, temporary);
        keep_context(&draft);
        command = render(&draft, fits(&draft, WITH_ELLIPSIS) ? WITH_ELLIPSIS : WITHOUT_ELLIPSIS);
    }
    char *fitted = label_fit(command, draft.width, charset);
    char *label = xasprintf("%s%s", fitted, suffix);
    free(fitted);
    free(command);
    free(suffix);
    free(draft.uses);
    return label;
}
