#include "report/text/text_stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/annotation.h"
#include "report/figures/data_objects.h"
#include "report/figures/quantity.h"
#include "report/labels/label.h"
#include "report/runs/distinct_args.h"
#include "report/table/function_columns.h"

enum {
    TOP_FUNCTIONS = 5,
    TOP_WITH_CALLEES = 10,
    TOP_SINGLES = 3,
    CRASH_LINES = 24,
    NARROWEST = 40, /* a line is never cut to less, however deep its indent */
    LEAST_NAME_ROOM = 20,
    LONGEST_NAME = 200,
    LONGEST_SOURCE_LINE = 160,
};
static const double LEAST_SHARE = 0.01, LEAST_CALLER_SHARE = 0.05, LEAST_ANNOTATED_SHARE = 0.05;
static const double SOLE_CALLER_SHARE = 0.995; /* which would be printed as 100% */

/* A line that is being printed. */
struct line {
    FILE *out;
    enum charset charset;
    size_t room; /* in columns */
};

static struct line start_line(FILE *out, const char *indent, const struct screen *screen) {
    fputs(indent, out);
    size_t used = label_width(indent);
    size_t room = screen->width ? MAX(screen->width, used + NARROWEST) - used : SIZE_MAX;
    return (struct line){out, screen->utf8 ? CHARSET_UTF8 : CHARSET_ASCII, room};
}

/* Prints an escaped text if it fits on the line, and frees it. Returns whether it fitted. */
static bool put(struct line *line, char *text) {
    size_t width = label_width(text);
    bool fits = width <= line->room;
    if (fits) {
        fputs(text, line->out);
        line->room -= width;
    }
    free(text);
    return fits;
}

static char *where_is(const struct frame *frame, enum charset charset) {
    char *place = profile_place(frame);
    if (!place) return xstrdup("");
    char *safe = label_fit(place, LONGEST_NAME, charset), *text = xasprintf(" (%s)", safe);
    free(safe);
    free(place);
    return text;
}

/* Leaves out the parts of a C++ name that would crowd out the function itself and its callers. */
static char *short_name(const char *function, size_t width, enum charset charset) {
    char *bare = function_name_short(function, MIN(width, FUNCTION_NAME_LONG));
    char *name = label_fit(bare, MIN(width, LONGEST_NAME), charset);
    free(bare);
    return name;
}

static void put_frame(struct line *line, const struct frame *frame) {
    char *where = where_is(frame, line->charset);
    size_t kept = label_width(where) <= line->room / 2 ? label_width(where) : 0;
    put(line, short_name(frame->function, line->room - kept, line->charset));
    put(line, where);
}

/* "main, in inlined sum (grid.c:16)" */
static void put_site(struct line *line, const struct frame *function, const struct frame *place) {
    if (strcmp(function->function, place->function) != 0) {
        put(line, short_name(function->function, line->room / 2, line->charset));
        if (!put(line, xstrdup(", in inlined "))) return;
    }
    put_frame(line, place);
}

static void put_callers(struct line *line, const struct hot_function *hot) {
    static const size_t decoration = sizeof " from  100%" - 1, shortest_name = 12;
    for (size_t i = 0; i < hot->caller_count; i++) {
        if (i > 0 && hot->callers[i].share < LEAST_CALLER_SHARE) return;
        if (line->room < decoration + shortest_name) return;
        char *name = short_name(hot->callers[i].function, line->room - decoration, line->charset);
        put(line, xasprintf("%s %s", i ? "," : " from", name));
        if (hot->callers[i].share < SOLE_CALLER_SHARE)
            put(line, xasprintf(" %.0f%%", 100 * hot->callers[i].share));
        free(name);
    }
}

/* Of library code, the user's line matters more than its own line or its callers. */
static void put_via(struct line *line, const struct hot_function *hot) {
    put(line, short_name(hot->function->function, line->room / 2, line->charset));
    if (put(line, xstrdup(" via "))) put_site(line, hot->via_function, hot->via);
}

struct ranking {
    const struct function_listing *listing;
    struct process_set processes;
    struct data_list data;
    struct function_list list;
    size_t shown;
    int digits;   /* of a number of samples */
    char *deeper; /* the indent of what stands under a function */
    /* For a counted list: */
    struct function_columns columns;
    int widths[MOST_FUNCTION_COLUMNS];
};

/* One sample says little, but it is all that a very short process has. */
static bool is_worth_a_line(const struct function_row *row, size_t rank) {
    return rank == 0 || (row->hot.share >= LEAST_SHARE &&
                         (row->counts || row->hot.samples > 1 || rank < TOP_SINGLES));
}

static struct line start_deeper(const struct ranking *ranking) {
    return start_line(ranking->listing->out, ranking->deeper, ranking->listing->screen);
}

static void end_with(struct line *line, const char *text) {
    put(line, label_fit(text, MIN(line->room, LONGEST_SOURCE_LINE), line->charset));
    fputc('\n', line->out);
}

/* The data that a source line touches. Each line of it starts with `before`. */
static void print_links(const struct ranking *ranking, const char *file, int number,
                        const char *before) {
    struct data_link links[DATA_LINKS];
    size_t count = data_list_links(&ranking->data, file, number, links);
    for (const struct data_link *link = links; link < links + count; link++) {
        struct line line = start_deeper(ranking);
        const char *cause = data_cause_name(link->cause);
        put(&line, xasprintf("%s%s on ", before, quantity_whole_percent(link->share).text));
        char *name = data_name(&ranking->data, link->object);
        char *text = xasprintf("%s%s%s", name, cause ? ": " : "", cause ? cause : "");
        end_with(&line, text);
        free(text);
        free(name);
    }
}

/* Names the file if something is wrong with it, or if the function's row names another. */
static void print_file_name(const struct ranking *ranking, const struct annotation *annotation,
                            bool named_by_row) {
    const char *warning = annotation_warning(annotation), *path = annotation->path;
    if (!warning && named_by_row) return;
    struct line line = start_deeper(ranking);
    size_t room = warning ? line.room - MIN(line.room / 2, strlen(warning) + 1) : 0;
    if (strlen(path) > room) path = distinct_args_base_name(path);
    char *text = warning ? xasprintf("%s %s", path, warning) : xasprintf("%s:", path);
    end_with(&line, text);
    free(text);
}

static void print_source(const struct ranking *ranking, const struct annotation *annotation) {
    int digits = snprintf(NULL, 0, "%d", annotation->lines[annotation->count - 1].number);
    int margin = digits + (int)strlen("100.0%   |");
    char *pointer = xasprintf("%*s ", margin, "^");
    for (size_t i = 0; i < annotation->count; i++) {
        const struct annotated_line *source = &annotation->lines[i];
        if (i && source->text && source->number - 1 != source[-1].number)
            fprintf(ranking->listing->out, "%s%*s\n", ranking->deeper, margin, ":");
        struct line line = start_deeper(ranking);
        put(&line, source->samples ? xasprintf("%5.1f%%", 100 * source->share) : xstrdup("      "));
        put(&line, xasprintf("  %*d |", digits, source->number));
        char *text = annotation_text(annotation, source);
        end_with(&line, *text && put(&line, xstrdup(" ")) ? text : "");
        free(text);
        if (source->share >= ANNOTATION_LEADING_SHARE)
            print_links(ranking, source->path, source->number, pointer);
    }
    free(pointer);
}

/* Under the first function, and under any other that has much itself: its source and its data. */
static void print_details(const struct ranking *ranking, size_t rank) {
    const struct function_listing *listing = ranking->listing;
    const struct hot_function *hot = &ranking->list.rows[rank].hot;
    const struct frame *place = hot->via ? hot->via : hot->frame;
    if ((rank > 0 || listing->view->callees) && hot->own_share < LEAST_ANNOTATED_SHARE) return;
    if (!listing->annotated) return print_links(ranking, place->file, place->line, "that line: ");
    for (size_t i = 0; i < rank; i++)
        if (annotation_is_same(&ranking->list.rows[i].hot, hot)) return;
    struct annotations annotations = annotations_of(listing->annotated, ranking->processes, hot);
    for (size_t i = 0; i < annotations.count; i++) {
        const struct annotation *file = &annotations.files[i];
        print_file_name(ranking, file,
                        i == 0 && place->file && strcmp(file->path, place->file) == 0);
        print_source(ranking, file);
    }
}

static void put_counts(const struct ranking *ranking, struct line *line,
                       const struct function_row *row) {
    char *share = xasprintf("%s%.1f%%", row->counts ? "" : "~", 100 * row->hot.share);
    put(line, xasprintf("%6s  ", share));
    free(share);
    if (ranking->listing->view->callees)
        put(line, xasprintf("%5.1f%%  ", 100 * row->hot.own_share));
    for (size_t i = 0; i < ranking->columns.count; i++)
        put(line,
            xasprintf("%*s  ", ranking->widths[i], function_cell(&ranking->columns, i, row).text));
}

static void put_samples(const struct ranking *ranking, struct line *line,
                        const struct hot_function *hot) {
    put(line, xasprintf("%5.1f%%  ", 100 * hot->share));
    if (ranking->listing->view->callees) put(line, xasprintf("%5.1f%%  ", 100 * hot->own_share));
    put(line, xasprintf("%*" PRIu64 "  ", ranking->digits, hot->samples));
}

static void print_function(const struct ranking *ranking, const struct function_row *row) {
    const struct function_listing *listing = ranking->listing;
    const struct hot_function *hot = &row->hot;
    struct line line = start_line(listing->out, listing->indent, listing->screen);
    if (ranking->list.counted)
        put_counts(ranking, &line, row);
    else
        put_samples(ranking, &line, hot);
    if (hot->via) {
        put_via(&line, hot);
    } else {
        put_site(&line, hot->function, hot->frame);
        put_callers(&line, hot);
    }
    fputc('\n', listing->out);
}

/* "409 samples, and 41 lost" */
static char *samples_in_words(struct profile_totals totals) {
    const char *plural = totals.samples == 1 ? "" : "s";
    if (!totals.lost_samples) return xasprintf("%" PRIu64 " sample%s", totals.samples, plural);
    return xasprintf("%" PRIu64 " sample%s, and %" PRIu64 " lost", totals.samples, plural,
                     totals.lost_samples);
}

/* Sets the columns' widths, and returns what they take together. */
static size_t measure_columns(struct ranking *ranking) {
    size_t taken = 0;
    for (size_t i = 0; i < ranking->columns.count; i++) {
        size_t width = strlen(function_column_heading(&ranking->columns, i));
        for (const struct function_row *row = ranking->list.rows;
             row < ranking->list.rows + ranking->shown; row++)
            width = MAX(width, strlen(function_cell(&ranking->columns, i, row).text));
        ranking->widths[i] = (int)width;
        taken += width + strlen("  ");
    }
    return taken;
}

static void print_headings(struct ranking *ranking) {
    const struct function_listing *listing = ranking->listing;
    struct line line = start_line(listing->out, listing->indent, listing->screen);
    put(&line, xstrdup(listing->view->callees ? " SHARE     OWN  " : " SHARE  "));
    while (measure_columns(ranking) + LEAST_NAME_ROOM > line.room && ranking->columns.count)
        function_columns_drop(&ranking->columns);
    for (size_t i = 0; i < ranking->columns.count; i++) {
        char *heading = label_escape(function_column_heading(&ranking->columns, i), line.charset);
        put(&line, xasprintf("%*s  ", ranking->widths[i], heading));
        free(heading);
    }
    put(&line, xstrdup("FUNCTION"));
    char *samples = samples_in_words(profile_totals_of(ranking->processes));
    put(&line, xasprintf(", with lines from %s:", samples));
    free(samples);
    fputc('\n', listing->out);
}

static struct ranking ranking_create(const struct function_listing *listing,
                                     struct process_set processes) {
    const struct view *view = listing->view;
    struct ranking ranking = {
        .listing = listing,
        .processes = processes,
        .data = data_list_merge(processes),
        .list = function_list_create(listing->run, processes,
                                     view->callees ? COST_WITH_CALLEES : COST_OWN),
        .digits = snprintf(NULL, 0, "%" PRIu64, profile_totals_of(processes).samples),
    };
    size_t most = view->functions ? view->functions
                  : view->callees ? TOP_WITH_CALLEES
                                  : TOP_FUNCTIONS;
    while (ranking.shown < MIN(most, ranking.list.count) &&
           (view->functions || is_worth_a_line(&ranking.list.rows[ranking.shown], ranking.shown)))
        ranking.shown++;
    int margin = (int)strlen("100.0%  ") + (ranking.list.counted ? 0 : ranking.digits);
    ranking.deeper = xasprintf("%s%*s", listing->indent, margin, "");
    return ranking;
}

static void print_and_destroy(struct ranking *ranking) {
    struct metrics *metrics = NULL;
    if (ranking->list.counted && ranking->shown) {
        metrics = metrics_create(ranking->listing->run);
        ranking->columns = function_columns_of(ranking->listing->run, metrics);
        print_headings(ranking);
    }
    for (size_t i = 0; i < ranking->shown; i++) {
        print_function(ranking, &ranking->list.rows[i]);
        print_details(ranking, i);
    }
    if (metrics) metrics_destroy(metrics);
    data_list_destroy(&ranking->data);
    function_list_destroy(&ranking->list);
    free(ranking->deeper);
}

void text_profile(const struct function_listing *listing, const struct process *process) {
    struct ranking ranking = ranking_create(listing, (struct process_set){&process, 1});
    struct profile_totals totals = profile_totals_of(ranking.processes);
    if (!ranking.list.counted && process->profile) {
        char *samples = samples_in_words(totals);
        fprintf(listing->out, "%s%s", listing->indent, samples);
        free(samples);
        fputs(!totals.samples          ? "\n"
              : listing->view->callees ? ", with callees and without:\n"
                                       : ":\n",
              listing->out);
    }
    print_and_destroy(&ranking);
}

void text_functions(const struct function_listing *listing, struct process_set processes) {
    struct ranking ranking = ranking_create(listing, processes);
    print_and_destroy(&ranking);
}

static bool same_frame(const struct frame *a, const struct frame *b) {
    return a->line == b->line && strcmp(a->function, b->function) == 0;
}

void text_crash(FILE *out, const struct process *process, const char *indent,
                const struct screen *screen) {
    const struct frame *frames = process->crash;
    size_t depth = process->crash_depth, next = 0;
    for (int lines = 0; next < depth && lines < CRASH_LINES; lines++) {
        size_t first = next++;
        while (next < depth && same_frame(&frames[first], &frames[next])) next++;
        char *repeats = next - first > 1 ? xasprintf(", %zu times", next - first) : xstrdup("");
        struct line line = start_line(out, indent, screen);
        put(&line, xstrdup(first ? "   from " : "died in "));
        line.room -= strlen(repeats);
        put_frame(&line, &frames[first]);
        fprintf(out, "%s\n", repeats);
        free(repeats);
    }
    if (next < depth) fprintf(out, "%s   and %zu more\n", indent, depth - next);
}
