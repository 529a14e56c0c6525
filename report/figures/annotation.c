#include "report/figures/annotation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

enum { TAB_WIDTH = 4 };

static bool same_text(const char *a, const char *b) {
    return a == b || (a && b && strcmp(a, b) == 0);
}

static int by_number(const void *left, const void *right) {
    const struct annotated_line *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : (a->number > b->number) - (a->number < b->number);
}

static int by_share(const void *left, const void *right) {
    const struct annotated_line *a = left, *b = right;
    if (a->share != b->share) return a->share < b->share ? 1 : -1;
    return by_number(a, b);
}

static const struct frame *annotated_function(const struct hot_function *hot) {
    return hot->via ? hot->via_function : hot->function;
}

static bool same_function(const struct frame *a, const struct frame *b) {
    return same_text(a->function, b->function) && same_text(a->object, b->object);
}

bool annotation_is_same(const struct hot_function *a, const struct hot_function *b) {
    return same_function(annotated_function(a), annotated_function(b));
}

/* Appends a line for each of the function's stacks, with its weight for a share. */
static void add_stacks(struct annotated_line **lines, size_t *count, const struct profile *profile,
                       const struct hot_function *hot) {
    for (size_t i = 0; profile && i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        if (!stack->depth) continue;
        struct site site = profile_own_site(profile, stack);
        if (site.line->file && site.line->line &&
            same_function(site.function, annotated_function(hot)))
            *APPEND(*lines, *count) = (struct annotated_line){.path = site.line->file,
                                                              .number = site.line->line,
                                                              .samples = stack->samples,
                                                              .share = (double)stack->weight};
    }
}

/* The function's lines that have samples, the heaviest first. The caller frees them. */
static struct annotated_line *sampled_lines(struct process_set processes,
                                            const struct hot_function *hot, size_t *count) {
    struct annotated_line *lines = NULL;
    size_t found = 0;
    for (size_t i = 0; i < processes.count; i++)
        add_stacks(&lines, &found, processes.items[i]->profile, hot);
    *count = 0;
    if (!lines) return NULL;
    uint64_t weight = profile_totals_of(processes).weight;
    for (size_t i = 0; i < found; i++) lines[i].share /= (double)MAX(weight, 1);
    qsort(lines, found, sizeof *lines, by_number);
    for (size_t i = 0; i < found; i++) {
        if (*count == 0 || by_number(&lines[*count - 1], &lines[i]) != 0) {
            lines[(*count)++] = lines[i];
            continue;
        }
        lines[*count - 1].samples += lines[i].samples;
        lines[*count - 1].share += lines[i].share;
    }
    qsort(lines, *count, sizeof *lines, by_share);
    return lines;
}

static struct annotated_line *find_line(struct annotated_line *lines, size_t count,
                                        const struct annotated_line *wanted) {
    for (size_t i = 0; i < count; i++)
        if (by_number(&lines[i], wanted) == 0) return &lines[i];
    return NULL;
}

static void add_saved_lines(struct annotation *annotation, int leader,
                            struct annotated_line *sampled, size_t sampled_count) {
    for (size_t i = 0; annotation->file && i < annotation->file->line_count; i++) {
        const struct source_line *saved = &annotation->file->lines[i];
        if (labs((long)saved->number - leader) > ANNOTATION_CONTEXT_LINES) continue;
        struct annotated_line bare = {.path = annotation->path, .number = saved->number};
        struct annotated_line *line = find_line(annotation->lines, annotation->count, &bare);
        if (!line) {
            const struct annotated_line *figures = find_line(sampled, sampled_count, &bare);
            line = &annotation->lines[annotation->count++];
            *line = figures ? *figures : bare;
        }
        line->text = saved->text;
    }
}

static struct annotation *find_or_add_file(struct annotations *annotations, const struct run *run,
                                           const char *path) {
    for (size_t i = 0; i < annotations->count; i++)
        if (same_text(annotations->files[i].path, path)) return &annotations->files[i];
    struct annotation *annotation = &annotations->files[annotations->count++];
    annotation->path = path;
    for (size_t i = 0; i < run->source_file_count && !annotation->file; i++)
        if (same_text(run->source_files[i].path, path)) annotation->file = &run->source_files[i];
    return annotation;
}

struct annotations annotations_of(const struct run *run, struct process_set processes,
                                  const struct hot_function *hot) {
    struct annotations annotations = {0};
    size_t count;
    struct annotated_line *sampled = sampled_lines(processes, hot, &count);
    for (size_t i = 0; i < count && i < ANNOTATION_LEADING_LINES; i++) {
        if (i > 0 && sampled[i].share < ANNOTATION_LEADING_SHARE) break;
        struct annotation *file = find_or_add_file(&annotations, run, sampled[i].path);
        if (!find_line(file->lines, file->count, &sampled[i]))
            file->lines[file->count++] = sampled[i];
        add_saved_lines(file, sampled[i].number, sampled, count);
        qsort(file->lines, file->count, sizeof *file->lines, by_number);
    }
    free(sampled);
    return annotations;
}

/* Also drops the white space at the end, such as the CR of a file from Windows. */
static char *expand_tabs(const char *text) {
    char *expanded = xcalloc(strlen(text) + 1, TAB_WIDTH), *end = expanded;
    for (; *text; text++) {
        *end++ = (char)(*text == '\t' ? ' ' : *text);
        while (*text == '\t' && (end - expanded) % TAB_WIDTH) *end++ = ' ';
    }
    while (end > expanded && strchr(" \r\n", end[-1])) *--end = '\0';
    return expanded;
}

char *annotation_text(const struct annotation *annotation, const struct annotated_line *line) {
    char *text = expand_tabs(line->text ? line->text : "");
    size_t indent = strspn(text, " ");
    for (size_t i = 0; i < annotation->count; i++) {
        if (!annotation->lines[i].text) continue;
        char *other = expand_tabs(annotation->lines[i].text);
        if (*other) indent = MIN(indent, strspn(other, " "));
        free(other);
    }
    return memmove(text, text + indent, strlen(text + indent) + 1);
}

const char *annotation_warning(const struct annotation *annotation) {
    if (!annotation->file || annotation->file->state == SOURCE_CURRENT) return NULL;
    return annotation->file->state == SOURCE_MISSING
               ? "is missing"
               : "is newer than the program, so lines may have moved";
}
