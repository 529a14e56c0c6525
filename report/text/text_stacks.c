#include "report/text/text_stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/figures/annotation.h"
#include "report/figures/profile.h"
#include "report/labels/function_name.h"
#include "report/labels/label.h"
#include "report/runs/distinct_args.h"

enum {
    TOP_FUNCTIONS = 5,
    TOP_SINGLES = 3,
    CRASH_LINES = 24,
    NARROWEST = 40, /* a line is never cut to less, however deep its indent */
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

/* Prints a safe text whole or not at all, and frees it. */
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
    size_t kept = MIN(label_width(where), line->room / 2);
    put(line, short_name(frame->function, line->room - kept, line->charset));
    put(line, where);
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
    put(line, short_name(hot->frame->function, line->room / 2, line->charset));
    if (put(line, xstrdup(" via "))) put_frame(line, hot->via);
}

/* One sample says little, but it is all that a very short process has. */
static bool is_worth_a_line(const struct hot_function *hot, size_t rank) {
    return rank == 0 || (hot->share >= LEAST_SHARE && (hot->samples > 1 || rank < TOP_SINGLES));
}

struct ranking {
    struct hot_function top[TOP_FUNCTIONS];
    size_t count;
    uint64_t samples;
    const struct profile *profile; /* NULL for the whole run */
    const struct run *annotated;   /* NULL for no source lines */
};

static void put_cut(struct line *line, const char *text) {
    put(line, label_fit(text, MIN(line->room, LONGEST_SOURCE_LINE), line->charset));
}

static void print_annotation(FILE *out, const struct annotation *annotation, const char *indent,
                             const struct screen *screen) {
    const char *warning = annotation_warning(annotation);
    if (warning) {
        struct line line = start_line(out, indent, screen);
        size_t room = line.room - MIN(line.room / 2, strlen(warning) + 1);
        const char *path = annotation->path;
        if (strlen(path) > room) path = distinct_args_base_name(path);
        char *text = xasprintf("%s %s", path, warning);
        put_cut(&line, text);
        fputc('\n', out);
        free(text);
    }
    if (!annotation->count) return;
    int digits = snprintf(NULL, 0, "%d", annotation->lines[annotation->count - 1].number);
    for (size_t i = 0; i < annotation->count; i++) {
        const struct annotated_line *source = &annotation->lines[i];
        if (i && source->text && source->number - 1 != source[-1].number)
            fprintf(out, "%s%*s\n", indent, digits + (int)strlen("100.0%   :"), ":");
        struct line line = start_line(out, indent, screen);
        put(&line, source->samples ? xasprintf("%5.1f%%", 100 * source->share) : xstrdup("      "));
        put(&line, xasprintf("  %*d |", digits, source->number));
        char *text = annotation_text(annotation, source);
        if (*text && put(&line, xstrdup(" "))) put_cut(&line, text);
        fputc('\n', out);
        free(text);
    }
}

static bool is_worth_source(const struct ranking *ranking, size_t rank) {
    for (size_t i = 0; i < rank; i++)
        if (annotation_is_same(&ranking->top[i], &ranking->top[rank])) return false;
    return ranking->annotated && (rank == 0 || ranking->top[rank].share >= LEAST_ANNOTATED_SHARE);
}

static void print_ranking(FILE *out, const struct ranking *ranking, const char *indent,
                          const struct screen *screen) {
    int digits = snprintf(NULL, 0, "%" PRIu64, ranking->samples);
    char *deeper = xasprintf("%s%*s", indent, digits + (int)strlen("100.0%  "), "");
    for (size_t i = 0; i < ranking->count && is_worth_a_line(&ranking->top[i], i); i++) {
        const struct hot_function *hot = &ranking->top[i];
        struct line line = start_line(out, indent, screen);
        put(&line, xasprintf("%5.1f%%  %*" PRIu64 "  ", 100 * hot->share, digits, hot->samples));
        if (hot->via) {
            put_via(&line, hot);
        } else {
            put_frame(&line, hot->frame);
            put_callers(&line, hot);
        }
        fputc('\n', out);
        if (!is_worth_source(ranking, i)) continue;
        struct annotation annotation = annotation_of(ranking->annotated, ranking->profile, hot);
        print_annotation(out, &annotation, deeper, screen);
    }
    free(deeper);
}

void text_profile(FILE *out, const struct profile *profile, const struct run *annotated,
                  const char *indent, const struct screen *screen) {
    struct ranking ranking = {
        .samples = profile_samples(profile), .profile = profile, .annotated = annotated};
    ranking.count = profile_top(profile, ranking.top, TOP_FUNCTIONS);
    fprintf(out, "%s%" PRIu64 " sample%s", indent, ranking.samples,
            ranking.samples == 1 ? "" : "s");
    if (profile->lost_samples) fprintf(out, ", and %" PRIu64 " lost", profile->lost_samples);
    fputs(ranking.samples ? ":\n" : "\n", out);
    print_ranking(out, &ranking, indent, screen);
}

void text_profile_of_run(FILE *out, const struct run *run, const struct run *annotated,
                         const char *indent, const struct screen *screen) {
    struct ranking ranking = {.samples = profile_totals(run).samples, .annotated = annotated};
    ranking.count = profile_top_of_run(run, ranking.top, TOP_FUNCTIONS);
    print_ranking(out, &ranking, indent, screen);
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
