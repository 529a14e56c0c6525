#include "report/text/text_parts.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/figures/data_objects.h"
#include "report/figures/profile.h"
#include "report/labels/distinct_labels.h"
#include "report/rows/conclusion.h"

enum { TOP_OBJECTS = 5, MOST_OBJECTS = 12 };
static const double least_share = 0.01, large_share = 0.05;

static bool is_worth_a_line(double share, size_t rank) {
    if (rank >= MOST_OBJECTS) return false;
    return rank == 0 || share >= (rank < TOP_OBJECTS ? least_share : large_share);
}

/* `owner` names the object's process, or is NULL. */
static void print_object(const struct text_writer *writer, const struct process *process,
                         const struct data_object *object, double share, const char *owner,
                         const char *indent) {
    struct data_list list = data_list_of(process);
    char *description = data_in_words(&list, object), *cause = data_cause(object),
         *uses = data_uses(object);
    char *text = owner ? xasprintf("%s: %s", owner, description) : xstrdup(description);
    size_t column = (size_t)fprintf(writer->out, "%s%5.1f%%  ", indent, 100 * share);
    text_writer_hanging(writer, STYLE_PLAIN, column, text);
    if (cause) {
        text_writer_pad(writer, column);
        text_writer_hanging(writer, STYLE_WARNING, column, cause);
    }
    if (uses) {
        text_writer_pad(writer, column);
        text_writer_hanging(writer, STYLE_PLAIN,
                            column + (size_t)fprintf(writer->out, "touched by "), uses);
    }
    free(uses);
    free(description);
    free(cause);
    free(text);
}

void text_data(const struct text_writer *writer, const struct process *process,
               const char *indent) {
    if (process->data_count) fprintf(writer->out, "%sData:\n", indent);
    struct data_list list = data_list_of(process);
    for (size_t i = 0; i < process->data_count; i++) {
        double share = data_list_share(&list, &process->data[i]);
        if (!writer->view->all_rows && !is_worth_a_line(share, i)) return;
        print_object(writer, process, &process->data[i], share, NULL, indent);
    }
}

struct owned_object {
    const struct data_object *object;
    size_t id;
};

static int by_weight(const void *left, const void *right) {
    const struct owned_object *a = left, *b = right;
    if (a->object->weight != b->object->weight)
        return a->object->weight < b->object->weight ? 1 : -1;
    if (a->id != b->id) return a->id < b->id ? -1 : 1;
    return (a->object > b->object) - (a->object < b->object);
}

void text_data_of_run(const struct text_writer *writer, const struct run *run, const char *indent) {
    struct owned_object *objects = NULL;
    size_t count = 0;
    double listed = 0, sampled = (double)profile_totals(run).weight;
    for (size_t id = 0; id < run->process_count; id++) {
        for (size_t i = 0; i < run->processes[id]->data_count; i++) {
            *APPEND(objects, count) = (struct owned_object){&run->processes[id]->data[i], id};
            listed += (double)run->processes[id]->data[i].weight;
        }
    }
    if (!objects) return;
    qsort(objects, count, sizeof *objects, by_weight);
    char **labels = distinct_labels_of_run(run, CONCLUSION_NAME_WIDTH, writer->charset);
    fprintf(writer->out, "%sData:\n", indent);
    for (size_t i = 0; i < count; i++) {
        double share = (double)objects[i].object->weight / fmax(fmax(listed, sampled), 1);
        if (!is_worth_a_line(share, i)) break;
        char *owner = conclusion_name(run->processes[objects[i].id], labels[objects[i].id]);
        print_object(writer, run->processes[objects[i].id], objects[i].object, share, owner,
                     indent);
        free(owner);
    }
    distinct_labels_free(labels, run->process_count);
    free(objects);
}
