/* The page's lists of functions, source lines and data. */
#include "report/html/data.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/figures/annotation.h"
#include "report/figures/data_objects.h"
#include "report/figures/quantity.h"
#include "report/html/words.h"
#include "report/labels/distinct_labels.h"
#include "report/table/function_columns.h"

/* A build has thousands of small processes, whose long lists would be most of the page. */
enum { LONG_LIST = 30, SHORT_LIST = 8, MOST_ANNOTATED = 12, MOST_USES = 4 };
static const double least_share_for_long_list = 0.01;

struct listing {
    const struct run *run;
    struct process_set processes;
    struct data_list data;
    struct html_cells *cells;
    size_t length;
};

static json_t *from_function(const char *function) {
    return html_text(html_function_name(function));
}

static json_t *from_frame(const struct frame *frame) {
    char *place = profile_place(frame);
    json_t *object = json_pack("{so so* so*}", "function", from_function(frame->function), "place",
                               json_out_escaped(place), "path",
                               json_out_escaped(frame->file ? frame->file : frame->object));
    if (frame->file) json_out_set(object, "line", json_integer(frame->line));
    free(place);
    return object;
}

json_t *html_frames(const struct frame *frames, size_t count) {
    if (!count) return NULL;
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, from_frame(&frames[i]));
    return array;
}

static json_t *from_share(double share) {
    return json_pack("[sf]", quantity_percent(share).text, share);
}

/* A line, and the function that it counts in. If it is an inlined helper's, that is named too. */
static json_t *from_site(const struct frame *function, const struct frame *line) {
    json_t *object = from_frame(line);
    if (strcmp(function->function, line->function) == 0) return object;
    json_out_set(object, "inlined", from_function(line->function));
    json_out_set(object, "function", from_function(function->function));
    return object;
}

/* The data that a source line touches, or NULL. "object" is a place in the list of data. */
static json_t *from_links(const struct listing *listing, const char *file, int line) {
    struct data_link links[DATA_LINKS];
    size_t count = data_list_links(&listing->data, file, line, links);
    json_t *array = count ? json_array() : NULL;
    for (const struct data_link *link = links; link < links + count; link++)
        json_array_append_new(
            array,
            json_pack("{sI so so ss*}", "object", (json_int_t)(link->object - listing->data.items),
                      "name", html_text(data_name(&listing->data, link->object)), "share",
                      from_share(link->share), "cause", data_cause_name(link->cause)));
    return array;
}

static json_t *from_annotation(const struct listing *listing, const struct annotation *annotation) {
    json_t *lines = json_array();
    for (const struct annotated_line *line = annotation->lines;
         line < annotation->lines + annotation->count; line++)
        json_array_append_new(
            lines, json_pack("[ioo*o*]", line->number, html_text(annotation_text(annotation, line)),
                             line->samples ? from_share(line->share) : NULL,
                             line->samples ? from_links(listing, line->path, line->number) : NULL));
    return json_pack("{so ss* so}", "path", json_out_escaped(annotation->path), "warning",
                     annotation_warning(annotation), "lines", lines);
}

/* NULL unless --annotate looked for the function's source, and no function above has shown it. */
static json_t *from_sources(const struct listing *listing, const struct function_row *top,
                            size_t rank) {
    if (!listing->run->source_file_count || rank >= MOST_ANNOTATED) return NULL;
    for (size_t i = 0; i < rank; i++)
        if (annotation_is_same(&top[i].hot, &top[rank].hot)) return NULL;
    struct annotations annotations =
        annotations_of(listing->run, listing->processes, &top[rank].hot);
    json_t *files = NULL;
    for (size_t i = 0; i < annotations.count; i++) {
        if (!annotations.files[i].file) continue;
        if (!files) files = json_array();
        json_array_append_new(files, from_annotation(listing, &annotations.files[i]));
    }
    return files;
}

static json_t *from_hot_function(const struct hot_function *hot) {
    json_t *object = from_site(hot->function, hot->frame), *callers = json_array();
    for (size_t i = 0; i < hot->caller_count; i++)
        json_array_append_new(callers, json_pack("{so so}", "function",
                                                 from_function(hot->callers[i].function), "share",
                                                 from_share(hot->callers[i].share)));
    json_out_set(object, "share", from_share(hot->share));
    json_out_set(object, "callers", callers);
    if (hot->via) json_out_set(object, "via", from_site(hot->via_function, hot->via));
    return object;
}

/* "177.2k miss cost, 11.4M instructions, 100 calls" */
static json_t *from_counts(const struct listing *listing, const struct function_row *row) {
    struct function_columns columns =
        function_columns_of(listing->run, listing->cells->summary->metrics);
    if (listing->cells->of_breakdown.count) columns.count = 1; /* the rest is drawn as a bar */
    char *text = NULL;
    for (size_t i = 0; i < columns.count; i++) {
        const struct metric *metric = columns.items[i];
        words_add(&text, ", ", function_cell(&columns, i, row).text);
        words_add(&text, " ", metric ? metric->noun : row->calls == 1 ? "call" : "calls");
    }
    return html_text(text);
}

static void set_counts(json_t *object, const struct listing *listing,
                       const struct function_row *row) {
    struct html_cells *cells = listing->cells;
    json_out_set(object, "counts", from_counts(listing, row));
    if (cells->of_breakdown.count)
        json_out_set(object, "parts",
                     html_cells_of_counts(cells, &cells->of_breakdown, row->counts));
}

static json_t *from_functions(const struct listing *listing, enum function_cost cost) {
    struct function_list list = function_list_create(listing->run, listing->processes, cost);
    json_t *array = json_array();
    for (size_t i = 0; i < list.count && i < listing->length; i++) {
        const struct hot_function *hot = &list.rows[i].hot;
        json_t *object = from_hot_function(hot);
        json_array_append_new(array, object);
        if (list.rows[i].counts)
            set_counts(object, listing, &list.rows[i]);
        else
            json_out_set(object, "samples", json_real((double)hot->samples));
        if (cost == COST_WITH_CALLEES) {
            json_out_set(object, "ownShare", from_share(hot->own_share));
            continue;
        }
        const struct frame *line = hot->via ? hot->via : hot->frame;
        json_t *sources = from_sources(listing, list.rows, i);
        json_out_set(object, "sources", sources);
        if (!sources) json_out_set(object, "touches", from_links(listing, line->file, line->line));
    }
    function_list_destroy(&list);
    return array;
}

/* What ranks a counted list; NULL for one that is sampled. */
static json_t *from_counted_event(const struct listing *listing, enum function_cost cost) {
    if (!function_list_is_counted(listing->run, listing->processes, cost)) return NULL;
    const struct metrics *metrics = listing->cells->summary->metrics;
    return json_out_escaped(metrics->items[function_list_event(listing->run)].noun);
}

static json_t *from_uses(const struct data_object *object) {
    json_t *array = json_array();
    for (size_t i = 0; i < object->use_count && i < MOST_USES && object->weight; i++) {
        const struct data_use *use = &object->uses[i];
        json_t *item = from_frame(&use->frame);
        json_out_set(item, "share", from_share((double)use->weight / (double)object->weight));
        json_out_set(item, "cause", json_out_escaped(data_cause_name(use->cause.kind)));
        json_array_append_new(array, item);
    }
    return array;
}

static json_t *from_data(const struct listing *listing) {
    json_t *array = json_array();
    for (size_t i = 0; i < listing->data.count && i < listing->length; i++) {
        const struct data_object *object = &listing->data.items[i];
        json_array_append_new(array,
                              json_pack("{so so so* so* so}", "share",
                                        from_share(data_list_share(&listing->data, object)), "text",
                                        html_text(data_in_words(&listing->data, object)), "cause",
                                        html_text(data_cause(object)), "allocation",
                                        html_frames(object->allocation, object->allocation_depth),
                                        "uses", from_uses(object)));
    }
    return array;
}

static bool is_sampled(const struct process *process) {
    return process->profile || process->data_count;
}

json_t *html_profile(struct html_cells *cells, struct process_set processes, uint64_t run_weight) {
    if (processes.count == 1 && !is_sampled(processes.items[0])) return NULL;
    struct profile_totals totals = profile_totals_of(processes);
    bool is_large = (double)totals.weight >= least_share_for_long_list * (double)run_weight;
    struct listing listing = {cells->summary->first, processes, data_list_merge(processes), cells,
                              is_large ? LONG_LIST : SHORT_LIST};
    json_t *object = json_pack(
        "{sf sf so so so}", "samples", (double)totals.samples, "lost", (double)totals.lost_samples,
        "functions", from_functions(&listing, COST_OWN), "withCallees",
        from_functions(&listing, COST_WITH_CALLEES), "data", from_data(&listing));
    json_out_set(object, "countedOwn", from_counted_event(&listing, COST_OWN));
    json_out_set(object, "countedWithCallees", from_counted_event(&listing, COST_WITH_CALLEES));
    data_list_destroy(&listing.data);
    return object;
}

/* `programs` has each process's, by id. */
static int by_program(const void *left, const void *right, void *programs) {
    size_t a = (*(const struct process *const *)left)->id;
    size_t b = (*(const struct process *const *)right)->id;
    int order = strcmp(((char **)programs)[a], ((char **)programs)[b]);
    return order ? order : (a > b) - (a < b);
}

/* An array of [program, profile]. */
static json_t *from_programs(struct html_cells *cells, const struct process **sampled, size_t count,
                             uint64_t run_weight) {
    const struct run *run = cells->summary->first;
    char **programs = xcalloc(run->process_count, sizeof *programs);
    for (size_t i = 0; i < count; i++) programs[sampled[i]->id] = distinct_labels_group(sampled[i]);
    qsort_r(sampled, count, sizeof(const struct process *), by_program, programs);
    json_t *array = json_array();
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *program = programs[sampled[first]->id];
        while (end < count && strcmp(programs[sampled[end]->id], program) == 0) end++;
        struct process_set members = {sampled + first, end - first};
        if (members.count > 1)
            json_array_append_new(array, json_pack("[oo]", json_out_escaped(program),
                                                   html_profile(cells, members, run_weight)));
    }
    for (size_t id = 0; id < run->process_count; id++) free(programs[id]);
    free(programs);
    return array;
}

void html_profiles_write(FILE *out, struct html_cells *cells) {
    const struct run *run = cells->summary->first;
    const struct process **sampled = xcalloc(run->process_count, sizeof(const struct process *));
    size_t count = 0;
    for (size_t id = 0; id < run->process_count; id++)
        if (is_sampled(run->processes[id])) sampled[count++] = run->processes[id];
    if (count > 1) {
        uint64_t weight = profile_totals(run).weight;
        fputs("\"profile\":", out);
        json_out_write(out, html_profile(cells, process_set_of_run(run), weight));
        fputs(",\n\"programProfiles\":", out);
        json_out_write(out, from_programs(cells, sampled, count, weight));
        fputs(",\n", out);
    }
    free(sampled);
}
