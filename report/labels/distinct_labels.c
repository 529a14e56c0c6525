#include "report/labels/distinct_labels.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/labels/distinct_words.h"
#include "report/runs/distinct_args.h"

/* Labels that are still equal are remade around their next differing word, this many times. */
enum { DIFFERENCE_ROUNDS = 3, BYTES_BEFORE_DIFFERENCE = 4 };

struct entry {
    struct label_request *request;
    const struct args *args; /* the request's, or `titled` */
    struct args *titled;
    const char *program;
    size_t place; /* of its request, from 1 */
    char *key;    /* its label at the narrowest width that any command of its program has */
};

typedef int comparison(const void *, const void *);

const char *distinct_labels_program(const struct process *process) {
    return process->title && *process->title ? process->title
                                             : distinct_args_program(process->args);
}

/* A server's title has its role first, and then an address, a number or brackets, and its state. A
 * word that ends in a colon is still part of the name, as a PostgreSQL cluster's "15/main:" is. */
char *distinct_labels_group(const struct process *process) {
    const char *name = process->title;
    if (!name || !*name) return xstrdup(distinct_args_program(process->args));
    const char *end = name + strspn(name, " ");
    for (end += strcspn(end, " "); *end;) {
        const char *word = end + strspn(end, " ");
        size_t length = strcspn(word, " "), plain = strcspn(word, " [(@");
        if (!length || (word[length - 1] != ':' && strchr("0123456789[(:*", *word))) break;
        bool is_address = word[plain] == '('; /* as in localhost(5432) */
        if (!is_address) end = word + plain;
        if (plain < length) break;
    }
    return xasprintf("%.*s", (int)(end - name), name);
}

/* A title of several words stands alone, as it does in ps. One word, as from PR_SET_NAME, is
 * followed by the command: "worker-1: python3 server.py". */
static struct args *titled_args(const struct label_request *request) {
    const char *title = request->title + strspn(request->title, " ");
    struct args *args = xcalloc(1, sizeof *args + strlen(title) + 2 + request->args->size);
    for (size_t length; (length = strcspn(title, " ")); title += strspn(title, " ")) {
        memcpy(args->text + args->size, title, length);
        args->size += length + 1;
        args->count++;
        title += length;
    }
    if (!request->args->count || (args->count > 1 && request->width != LABEL_WHOLE)) return args;

    if (args->size && args->text[args->size - 2] != ':') args->text[args->size++ - 1] = ':';
    const char *start = request->args->text;
    if (request->width != LABEL_WHOLE) start = distinct_args_base_name(start);
    size_t size = request->args->size - (size_t)(start - request->args->text);
    memcpy(args->text + args->size, start, size);
    args->size += size;
    args->count += request->args->count;
    return args;
}

static int compare_commands(const struct entry *a, const struct entry *b) {
    if (a->args->size != b->args->size) return a->args->size < b->args->size ? -1 : 1;
    int order = a->args == b->args ? 0 : memcmp(a->args->text, b->args->text, a->args->size);
    const char *a_cwd = a->request->cwd, *b_cwd = b->request->cwd;
    return order ? order : strcmp(a_cwd ? a_cwd : "", b_cwd ? b_cwd : "");
}

static int by_program(const void *a, const void *b) {
    return strcmp(((const struct entry *)a)->program, ((const struct entry *)b)->program);
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

static int by_label(const void *a, const void *b) {
    return strcmp(((const struct entry *)a)->request->label,
                  ((const struct entry *)b)->request->label);
}

static int by_command(const void *a, const void *b) {
    return compare_commands(a, b);
}

/* Sorts the entries, and calls `act` on each set that compares equal yet has different commands,
 * with equal commands next to each other. Returns whether there was such a set. */
static bool for_each_clash(struct entry *entries, size_t count, comparison *compare,
                           void (*act)(struct entry *, size_t, enum charset),
                           enum charset charset) {
    bool found = false;
    qsort(entries, count, sizeof *entries, compare);
    for (size_t first = 0, end; first < count; first = end) {
        bool differ = false;
        for (end = first + 1; end < count && compare(&entries[first], &entries[end]) == 0; end++)
            differ = differ || compare_commands(&entries[first], &entries[end]) != 0;
        if (!differ) continue;
        qsort(entries + first, end - first, sizeof *entries, by_command);
        act(entries + first, end - first, charset);
        found = true;
    }
    return found;
}

static void relabel(struct entry *entry, char *label) {
    free(entry->request->label);
    entry->request->label = label;
}

static void keep_words(struct entry *entries, size_t count, enum temporary_files temporary,
                       enum charset charset) {
    struct distinct_words *words = distinct_words_create();
    for (size_t i = 0; i < count; i++)
        if (i == 0 || compare_commands(&entries[i - 1], &entries[i]) != 0)
            distinct_words_add(words, entries[i].args, entries[i].request->cwd);
    for (struct entry *entry = entries; entry < entries + count; entry++)
        if (entry->request->width)
            relabel(entry, distinct_words_label(words, entry->args, entry->request->cwd, temporary,
                                                entry->request->width, charset));
    distinct_words_destroy(words);
}

static void keep_lasting_words(struct entry *entries, size_t count, enum charset charset) {
    keep_words(entries, count, WITHOUT_TEMPORARY_FILES, charset);
}

static void keep_any_words(struct entry *entries, size_t count, enum charset charset) {
    keep_words(entries, count, WITH_TEMPORARY_FILES, charset);
}

static char *whole_text(const struct entry *entry, enum charset charset) {
    char *command = label_full(entry->args, charset);
    if (!entry->request->cwd) return command;
    char *cwd = label_escape(entry->request->cwd, charset);
    char *text = xasprintf("%s (in %s)", command, cwd);
    free(command);
    free(cwd);
    return text;
}

/* For commands that differ only in the order of their words, or deep within a long one. */
static void show_first_difference(struct entry *entries, size_t count, enum charset charset) {
    char *first = whole_text(entries, charset);
    size_t common = strlen(first);
    for (size_t i = 1; i < count; i++) {
        char *text = whole_text(&entries[i], charset);
        size_t same = 0;
        while (same < common && text[same] == first[same]) same++;
        common = same;
        free(text);
    }
    size_t start = common > BYTES_BEFORE_DIFFERENCE ? common - BYTES_BEFORE_DIFFERENCE : 0;
    while (start && (first[start] & 0xc0) == 0x80) start--;
    free(first);
    for (struct entry *entry = entries; entry < entries + count; entry++) {
        size_t width = entry->request->width;
        char *program = label_fit(entry->program, width / 3, charset);
        char *text = whole_text(entry, charset);
        char *joined = xasprintf("%s %s%s", program, label_ellipsis(charset), text + start);
        relabel(entry, label_fit(start ? joined : text, width, charset));
        free(program);
        free(text);
        free(joined);
    }
}

/* Ends each label with "#N", where the width has no room for any difference. N is the position of
 * one of the command's requests, so no two commands get the same. */
static void number(struct entry *entries, size_t count, enum charset charset) {
    for (size_t i = 0, first = 0; i < count; i++) {
        const struct label_request *request = entries[i].request;
        if (compare_commands(&entries[first], &entries[i]) != 0) first = i;
        char *mark = xasprintf(" #%zu", entries[first].place);
        if (strlen(mark) <= request->width) {
            char *start = label_fit(request->label, request->width - strlen(mark), charset);
            relabel(&entries[i], xasprintf("%s%s", start, mark));
            free(start);
        }
        free(mark);
    }
}

static char *plain_label(const struct entry *entry, size_t width, enum charset charset) {
    return width == LABEL_WHOLE ? label_full(entry->args, charset)
                                : label_short(entry->args, width, charset);
}

/* Rows differ in width, and labels that are merely cut at different places tell nothing apart. So
 * commands are compared at one width. */
static void label_program_set(struct entry *entries, size_t count, enum charset charset) {
    size_t narrowest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t width = entries[i].request->width;
        if (width) entries[i].request->label = plain_label(&entries[i], width, charset);
        if (width && (!narrowest || width < narrowest)) narrowest = width;
    }
    if (!narrowest || count == 1) return;
    for (struct entry *entry = entries; entry < entries + count; entry++)
        entry->key = entry->request->width == narrowest ? xstrdup(entry->request->label)
                                                        : plain_label(entry, narrowest, charset);
    for_each_clash(entries, count, by_key, keep_lasting_words, charset);
}

void distinct_labels_fill(struct label_request *requests, size_t count, enum charset charset) {
    struct entry *entries = xcalloc(count, sizeof *entries);
    for (size_t i = 0; i < count; i++) {
        struct args *titled =
            requests[i].title && *requests[i].title ? titled_args(&requests[i]) : NULL;
        const struct args *args = titled ? titled : requests[i].args;
        entries[i] =
            (struct entry){&requests[i], args, titled, distinct_args_program(args), i + 1, NULL};
        requests[i].label = NULL;
    }
    qsort(entries, count, sizeof *entries, by_program);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && by_program(&entries[first], &entries[end]) == 0) end++;
        label_program_set(entries + first, end - first, charset);
    }

    size_t shown = 0;
    for (size_t i = 0; i < count; i++) {
        free(entries[i].key);
        if (entries[i].request->width)
            entries[shown++] = entries[i];
        else
            free(entries[i].titled);
    }
    bool clashed = for_each_clash(entries, shown, by_label, keep_any_words, charset);
    for (int round = 0; clashed && round < DIFFERENCE_ROUNDS; round++)
        clashed = for_each_clash(entries, shown, by_label, show_first_difference, charset);
    if (clashed) for_each_clash(entries, shown, by_label, number, charset);
    for (size_t i = 0; i < shown; i++) free(entries[i].titled);
    free(entries);
}

static struct label_request *requests_of_run(const struct run *run, size_t width) {
    struct label_request *requests = xcalloc(run->process_count, sizeof *requests);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        requests[id] =
            (struct label_request){process->args, process->title, process->cwd, width, NULL};
    }
    return requests;
}

char **distinct_labels_of_run(const struct run *run, size_t width, enum charset charset) {
    struct label_request *requests = requests_of_run(run, width);
    char **labels = xcalloc(run->process_count, sizeof *labels);
    distinct_labels_fill(requests, run->process_count, charset);
    for (size_t id = 0; id < run->process_count; id++) labels[id] = requests[id].label;
    free(requests);
    return labels;
}

void distinct_labels_free(char **labels, size_t count) {
    for (size_t i = 0; i < count; i++) free(labels[i]);
    free(labels);
}

char *distinct_label_of(const struct run *run, size_t id, size_t width, enum charset charset) {
    struct label_request *requests = requests_of_run(run, 0);
    requests[id].width = width;
    distinct_labels_fill(requests, run->process_count, charset);
    char *label = requests[id].label;
    free(requests);
    return label;
}
