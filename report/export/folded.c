/* One line for each stack: the names from the outermost in, joined by semicolons, then a space and
 * the number of events. Processes come before functions, starting at the root of the tree. */
#include "report/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"
#include "report/labels/label.h"

/* A chain of processes can be as long as the run, and every line repeats it. */
enum { MAX_ANCESTORS = 256 };

enum folded_form { WITH_PIDS, WITHOUT_PIDS };

struct folded_line {
    const char *processes; /* shared by the lines of one process */
    char *functions;
    uint64_t weight;
};

struct folded_lines {
    struct folded_line *items;
    size_t count;
};

/* The format has no escapes. */
static char *without_semicolons(char *label) {
    for (char *at = label; (at = strchr(at, ';'));) *at = ':';
    return label;
}

static char *name_of(const struct process *process, enum folded_form form) {
    char *name = form == WITHOUT_PIDS
                     ? distinct_labels_group(process)
                     : xasprintf("%s (%d)", distinct_labels_program(process), process->pid);
    char *label = without_semicolons(label_escape(name, CHARSET_UTF8));
    free(name);
    return label;
}

static char *ancestry_of(const struct run *run, size_t id, enum folded_form form) {
    const struct process *chain[MAX_ANCESTORS];
    size_t length = 0;
    for (; id != NO_PARENT && length < MAX_ANCESTORS; id = run->processes[id]->parent)
        chain[length++] = run->processes[id];
    char *text = id != NO_PARENT ? xstrdup("[truncated]") : NULL;
    while (length-- > 0) {
        char *name = name_of(chain[length], form);
        words_add(&text, ";", name);
        free(name);
    }
    return text;
}

static char *join_names(char *const *names, const struct stack *stack) {
    size_t size = 1;
    for (size_t i = 0; i < stack->depth; i++) size += 1 + strlen(names[stack->frames[i]]);
    char *text = xcalloc(size, 1), *end = text;
    for (size_t i = stack->depth; i-- > 0;) end = stpcpy(stpcpy(end, ";"), names[stack->frames[i]]);
    return text;
}

static int compare_lines(const void *left, const void *right) {
    const struct folded_line *a = left, *b = right;
    int order = a->processes == b->processes ? 0 : strcmp(a->processes, b->processes);
    return order ? order : strcmp(a->functions, b->functions);
}

static void add_lines(struct folded_lines *lines, const struct profile *profile,
                      const char *processes) {
    char **names = xcalloc(profile->frame_count, sizeof *names);
    for (size_t i = 0; i < profile->frame_count; i++)
        names[i] = without_semicolons(label_escape(profile->frames[i].function, CHARSET_UTF8));
    for (size_t i = 0; i < profile->stack_count; i++)
        *APPEND(lines->items, lines->count) = (struct folded_line){
            processes, join_names(names, &profile->stacks[i]), profile->stacks[i].weight};
    distinct_labels_free(names, profile->frame_count);
}

/* Writes the lines and empties the list. Those with the same names become one. */
static void flush_lines(FILE *out, struct folded_lines *lines) {
    if (!lines->items) return;
    struct folded_line *end = lines->items + lines->count;
    qsort(lines->items, lines->count, sizeof *lines->items, compare_lines);
    for (struct folded_line *line = lines->items; line < end; line++) {
        if (line + 1 < end && compare_lines(line, line + 1) == 0)
            line[1].weight += line->weight;
        else
            fprintf(out, "%s%s %" PRIu64 "\n", line->processes, line->functions, line->weight);
        free(line->functions);
    }
    free(lines->items);
    *lines = (struct folded_lines){0};
}

static void write_lines(FILE *out, const struct run *run, enum folded_form form) {
    struct folded_lines lines = {0};
    char **ancestries = xcalloc(run->process_count, sizeof *ancestries);
    for (size_t id = 0; id < run->process_count; id++) {
        if (!run->processes[id]->profile) continue;
        ancestries[id] = ancestry_of(run, id, form);
        add_lines(&lines, run->processes[id]->profile, ancestries[id]);
        if (form == WITH_PIDS) flush_lines(out, &lines);
    }
    flush_lines(out, &lines);
    distinct_labels_free(ancestries, run->process_count);
}

void folded_write(FILE *out, const struct run *run) {
    write_lines(out, run, WITH_PIDS);
}

void folded_write_merged(FILE *out, const struct run *run) {
    write_lines(out, run, WITHOUT_PIDS);
}
