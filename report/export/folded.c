/* One line for each stack: the names from the outermost in, joined by semicolons, then a space and
 * the number of events. Processes come before functions, starting at the root of the tree. */
#include "report/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"

/* A chain of processes can be as long as the run, and every line repeats it. */
enum { MAX_ANCESTORS = 256 };

struct folded_line {
    char *names;
    uint64_t weight;
};

/* The format has no escapes. */
static char *without_semicolons(char *label) {
    for (char *at = label; (at = strchr(at, ';'));) *at = ':';
    return label;
}

static void print_ancestry(FILE *out, const struct run *run, const struct process *process) {
    const struct process *chain[MAX_ANCESTORS];
    size_t length = 0, id = process->id;
    for (; id != NO_PARENT && length < MAX_ANCESTORS; id = run->processes[id]->parent)
        chain[length++] = run->processes[id];
    if (id != NO_PARENT) fputs("[truncated];", out);
    while (length-- > 0) {
        char *name =
            without_semicolons(label_escape(distinct_labels_program(chain[length]), CHARSET_UTF8));
        fprintf(out, "%s (%d)%s", name, chain[length]->pid, length ? ";" : "");
        free(name);
    }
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
    return strcmp(a->names, b->names);
}

static struct folded_line *sorted_lines(const struct profile *profile) {
    char **names = xcalloc(profile->frame_count, sizeof *names);
    for (size_t i = 0; i < profile->frame_count; i++)
        names[i] = without_semicolons(label_escape(profile->frames[i].function, CHARSET_UTF8));
    struct folded_line *lines = xcalloc(profile->stack_count, sizeof *lines);
    for (size_t i = 0; i < profile->stack_count; i++)
        lines[i] =
            (struct folded_line){join_names(names, &profile->stacks[i]), profile->stacks[i].weight};
    qsort(lines, profile->stack_count, sizeof *lines, compare_lines);
    for (size_t i = 0; i < profile->frame_count; i++) free(names[i]);
    free(names);
    return lines;
}

/* Stacks that differ only in their line numbers become one. */
static void write_process(FILE *out, const struct run *run, const struct process *process) {
    size_t count = process->profile->stack_count;
    struct folded_line *lines = sorted_lines(process->profile);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_lines(&lines[i], &lines[i + 1]) == 0) {
            lines[i + 1].weight += lines[i].weight;
        } else {
            print_ancestry(out, run, process);
            fprintf(out, "%s %" PRIu64 "\n", lines[i].names, lines[i].weight);
        }
        free(lines[i].names);
    }
    free(lines);
}

void folded_write(FILE *out, const struct run *run) {
    for (size_t i = 0; i < run->process_count; i++)
        if (run->processes[i]->profile) write_process(out, run, run->processes[i]);
}
