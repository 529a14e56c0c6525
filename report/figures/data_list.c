#include "report/figures/data_list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

static const double least_link_share = 0.1;

struct data_list data_list_of(const struct process *process) {
    double listed = 0, sampled = process->profile ? (double)profile_weight(process->profile) : 0;
    for (size_t i = 0; i < process->data_count; i++) listed += (double)process->data[i].weight;
    return (struct data_list){process->data, process->data_count, MAX(listed, sampled)};
}

double data_list_share(const struct data_list *list, const struct data_object *object) {
    return object->weight ? (double)object->weight / list->weight : 0;
}

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int compare_frames(const struct frame *a, const struct frame *b) {
    if (a->line != b->line) return a->line < b->line ? -1 : 1;
    int order = compare_texts(a->function, b->function);
    return order ? order : compare_texts(a->file, b->file);
}

static int compare_identities(const struct data_object *a, const struct data_object *b) {
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    if (a->allocation_depth != b->allocation_depth)
        return a->allocation_depth < b->allocation_depth ? -1 : 1;
    int order = compare_texts(a->name, b->name);
    for (size_t i = 0; !order && i < a->allocation_depth; i++)
        order = compare_frames(&a->allocation[i], &b->allocation[i]);
    return order;
}

static int by_weight(const void *left, const void *right) {
    const struct data_object *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : compare_identities(a, b);
}

static int by_identity(const void *left, const void *right) {
    int order = compare_identities(left, right);
    return order ? order : by_weight(left, right);
}

static int uses_by_weight(const void *left, const void *right) {
    const struct data_use *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1)
                                  : compare_frames(&a->frame, &b->frame);
}

static double weighted_mean(double a, uint64_t a_weight, double b, uint64_t b_weight) {
    return (a * (double)a_weight + b * (double)b_weight) /
           MAX((double)a_weight + (double)b_weight, 1);
}

/* A sum keeps the cause of its first part, while the evidence for it covers most of the sum. */
static void add_cause(struct cause *sum, uint64_t sum_weight, const struct cause *part,
                      uint64_t weight) {
    sum->share =
        weighted_mean(sum->share, sum_weight, part->kind == sum->kind ? part->share : 0, weight);
    if (sum->share <= 0.5) sum->kind = CAUSE_UNCLEAR;
}

static void add_use(struct data_use **uses, size_t *count, const struct data_use *use) {
    for (size_t i = 0; i < *count; i++) {
        struct data_use *sum = &(*uses)[i];
        if (compare_frames(&sum->frame, &use->frame) != 0) continue;
        add_cause(&sum->cause, sum->weight, &use->cause, use->weight);
        sum->samples += use->samples;
        sum->weight += use->weight;
        return;
    }
    *APPEND(*uses, *count) = *use;
}

static struct data_object sum_objects(const struct data_object *parts, size_t count) {
    struct data_object sum = parts[0];
    for (const struct data_object *part = parts + 1; part < parts + count; part++) {
        add_cause(&sum.cause, sum.weight, &part->cause, part->weight);
        if (sum.line_use >= 0 && part->line_use >= 0)
            sum.line_use = weighted_mean(sum.line_use, sum.weight, part->line_use, part->weight);
        sum.bytes += part->bytes;
        sum.blocks += part->blocks;
        sum.samples += part->samples;
        sum.weight += part->weight;
    }
    struct data_use *uses = NULL;
    sum.use_count = 0;
    for (const struct data_object *part = parts; part < parts + count; part++)
        for (size_t i = 0; i < part->use_count; i++) add_use(&uses, &sum.use_count, &part->uses[i]);
    if (uses) qsort(uses, sum.use_count, sizeof *uses, uses_by_weight);
    sum.uses = uses;
    return sum;
}

struct data_list data_list_merge(struct process_set processes) {
    struct data_list list = {0};
    size_t parts = 0;
    for (size_t i = 0; i < processes.count; i++) {
        struct data_list own = data_list_of(processes.items[i]);
        list.weight += own.weight;
        for (size_t j = 0; j < own.count; j++) *APPEND(list.items, parts) = own.items[j];
    }
    if (!list.items) return list;
    qsort(list.items, parts, sizeof *list.items, by_identity);
    for (size_t first = 0, end = 0; first < parts; first = end) {
        while (end < parts && compare_identities(&list.items[first], &list.items[end]) == 0) end++;
        list.items[list.count++] = sum_objects(&list.items[first], end - first);
    }
    qsort(list.items, list.count, sizeof *list.items, by_weight);
    return list;
}

void data_list_destroy(struct data_list *list) {
    for (size_t i = 0; i < list->count; i++) free((void *)list->items[i].uses);
    free(list->items);
}

/* Gives the link with the line's weight in the place of its share. A line with too few samples for
 * a cause of its own has the object's, if it has most of the object's events. */
static struct data_link link_to(const struct data_object *object, const char *file, int line) {
    struct data_link link = {.object = object};
    for (size_t i = 0; i < object->use_count; i++) {
        const struct data_use *use = &object->uses[i];
        if (use->frame.line != line || compare_texts(use->frame.file, file) != 0) continue;
        if (link.share == 0) link.cause = use->cause.kind;
        link.share += (double)use->weight;
    }
    if (link.cause == CAUSE_UNCLEAR && link.share > (double)object->weight / 2)
        link.cause = object->cause.kind;
    return link;
}

size_t data_list_links(const struct data_list *list, const char *file, int line,
                       struct data_link links[DATA_LINKS]) {
    double total = 0;
    size_t count = 0;
    for (size_t i = 0; file && i < list->count; i++)
        total += link_to(&list->items[i], file, line).share;
    for (size_t i = 0; total > 0 && i < list->count; i++) {
        struct data_link link = link_to(&list->items[i], file, line);
        link.share /= total;
        if (link.share < least_link_share) continue;
        size_t at = count;
        for (; at > 0 && links[at - 1].share < link.share; at--)
            if (at < DATA_LINKS) links[at] = links[at - 1];
        if (at < DATA_LINKS) links[at] = link;
        count = MIN(count + 1, DATA_LINKS);
    }
    return count;
}
