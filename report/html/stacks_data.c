#include "report/html/data.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/annotation.h"
#include "report/figures/data_objects.h"
#include "report/figures/profile.h"
#include "report/figures/quantity.h"
#include "report/html/call_tree.h"
#include "report/html/words.h"
#include "report/labels/distinct_labels.h"

enum { TOP_FUNCTIONS = 12, TOP_DATA_OBJECTS = 12 };

static json_t *from_function(const char *function) {
    return html_text(html_function_name(function));
}

static json_t *from_frame(const struct frame *frame) {
    char *place = profile_place(frame);
    json_t *object = json_pack("{so so* so*}", "function", from_function(frame->function), "place",
                               json_out_escaped(place), "path",
                               json_out_escaped(frame->file ? frame->file : frame->object));
    free(place);
    return object;
}

static json_t *from_frames(const struct frame *frames, size_t count) {
    if (!count) return NULL;
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, from_frame(&frames[i]));
    return array;
}

static json_t *from_share(double share) {
    return json_pack("[sf]", quantity_percent(share).text, share);
}

/* NULL unless --annotate looked for the function's source file. */
static json_t *from_source(const struct run *run, const struct profile *profile,
                           const struct hot_function *hot) {
    if (!run->source_file_count) return NULL;
    struct annotation annotation = annotation_of(run, profile, hot);
    if (!annotation.file) return NULL;
    json_t *lines = json_array();
    for (const struct annotated_line *line = annotation.lines;
         line < annotation.lines + annotation.count; line++)
        json_array_append_new(lines, json_pack("[ioo*]", line->number,
                                               html_text(annotation_text(&annotation, line)),
                                               line->samples ? from_share(line->share) : NULL));
    return json_pack("{so ss* so}", "path", json_out_escaped(annotation.path), "warning",
                     annotation_warning(&annotation), "lines", lines);
}

static json_t *from_hot_function(const struct run *run, const struct profile *profile,
                                 const struct hot_function *hot) {
    json_t *object = from_frame(hot->frame), *callers = json_array();
    for (size_t i = 0; i < hot->caller_count; i++)
        json_array_append_new(callers, json_pack("{so so}", "function",
                                                 from_function(hot->callers[i].function), "share",
                                                 from_share(hot->callers[i].share)));
    json_out_set(object, "share", from_share(hot->share));
    json_out_set(object, "samples", json_real((double)hot->samples));
    json_out_set(object, "callers", callers);
    if (hot->via) json_out_set(object, "via", from_frame(hot->via));
    json_out_set(object, "source", from_source(run, profile, hot));
    return object;
}

json_t *html_profile(const struct run *run, const struct process *process) {
    if (!process->profile) return NULL;
    struct hot_function top[TOP_FUNCTIONS];
    size_t count = profile_top(process->profile, top, LENGTH(top));
    json_t *functions = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(functions, from_hot_function(run, process->profile, &top[i]));
    return json_pack("{sf sf so}", "samples", (double)profile_samples(process->profile), "lost",
                     (double)process->profile->lost_samples, "functions", functions);
}

json_t *html_data_objects(const struct process *process) {
    if (!process->data_count) return NULL;
    json_t *array = json_array();
    for (size_t i = 0; i < process->data_count && i < TOP_DATA_OBJECTS; i++) {
        const struct data_object *object = &process->data[i];
        json_array_append_new(
            array, json_pack("{so so so* so*}", "share", from_share(data_share(process, object)),
                             "text", html_text(data_description(process, object)), "cause",
                             html_text(data_cause(object)), "allocation",
                             from_frames(object->allocation, object->allocation_depth)));
    }
    return array;
}

json_t *html_crash(const struct process *process) {
    return from_frames(process->crash, process->crash_depth);
}

/* Stacks of one process that differ only in their line numbers become one. */
static void write_leaves(FILE *out, const struct call_tree *tree) {
    const char *separator = "";
    for (size_t node = 0; node < tree->node_count; node++) {
        const struct call_path *path = tree->paths + tree->nodes[node].first;
        const struct call_path *end = tree->paths + tree->nodes[node].own_end;
        while (path < end) {
            size_t id = path->owner;
            uint64_t samples = 0, weight = 0;
            for (; path < end && path->owner == id; path++) {
                samples += path->stack->samples;
                weight += path->stack->weight;
            }
            fprintf(out, "%s%zu,%zu,%" PRIu64 ",%" PRIu64, separator, node, id, samples, weight);
            separator = ",";
        }
    }
}

void html_calls_write(FILE *out, const struct run *run) {
    struct call_tree tree = {.name_of = html_function_name};
    for (size_t id = 0; id < run->process_count; id++) {
        const struct profile *profile = run->processes[id]->profile;
        for (size_t i = 0; profile && i < profile->stack_count; i++)
            call_tree_add(&tree, distinct_labels_program(run->processes[id]), profile,
                          &profile->stacks[i], id);
    }
    if (!tree.path_count) return;
    call_tree_build(&tree);
    fputs("\"calls\":{", out);
    call_tree_write(out, &tree);
    fputs("\"leaves\":[", out);
    write_leaves(out, &tree);
    fputs("]},\n", out);
    call_tree_destroy(&tree);
}
