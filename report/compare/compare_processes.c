/* The processes that changed, appeared and vanished between two runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/compare/compare_parts.h"
#include "report/figures/quantity.h"
#include "report/runs/match.h"
#include "report/runs/ranks.h"
#include "report/table/columns.h"
#include "report/text/text_parts.h"

enum { MOST_LISTED = 20, ANCESTORS_NAMED = 2 };

static void take_process(struct compare_printer *printer, enum side side, size_t id) {
    const struct metrics *metrics = printer->comparison->metrics[side];
    tally_clear(metrics, printer->tallies[side]);
    tally_add_process(metrics, printer->tallies[side],
                      printer->comparison->runs[side]->processes[id]);
}

static void take_counterparts(struct compare_printer *printer, size_t new_id) {
    take_process(printer, NEW, new_id);
    take_process(printer, OLD, printer->comparison->counterparts[NEW][new_id]);
}

/* Of the counterparts in hand. A process's elapsed time is mostly its waiting for others, and its
 * MPKI would only repeat its counts. */
static bool is_notable(const struct compare_printer *printer, const struct pair *pair,
                       struct change *change) {
    const struct metric *metric = pair->metrics[NEW];
    if (metric->kind == METRIC_ELAPSED || (metric->rate && metric->rate->kind == RATE_PER_THOUSAND))
        return false;
    *change = compare_change(printer->comparison, pair, printer->tallies);
    bool few = change->values[OLD].few && change->values[NEW].few;
    return !few && (change->verdict == VERDICT_CHANGED || change->verdict == VERDICT_UNKNOWN);
}

static const struct metric *lead_of(const struct comparison *comparison, enum side side) {
    const struct metrics *metrics = comparison->metrics[side];
    return comparison->runs[side]->scope == SCOPE_TREE ? metrics->lead : metrics->cpu;
}

static double lead_in_hand(const struct compare_printer *printer, enum side side) {
    double number = metric_value(lead_of(printer->comparison, side), printer->tallies[side]).number;
    return isnan(number) ? 0 : number;
}

static const struct process *counterpart_of(const struct comparison *comparison, size_t new_id) {
    return comparison->runs[OLD]->processes[comparison->counterparts[NEW][new_id]];
}

static bool ended_otherwise(const struct process *old, const struct process *new) {
    return old->exit.kind != new->exit.kind || old->exit.value != new->exit.value;
}

static bool has_changed(const struct compare_printer *printer, size_t new_id) {
    const struct comparison *comparison = printer->comparison;
    struct change change;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (is_notable(printer, &comparison->pairs[i], &change)) return true;
    return ended_otherwise(counterpart_of(comparison, new_id),
                           comparison->runs[NEW]->processes[new_id]);
}

/* Whether the counterparts in hand have any figure but their elapsed time. */
static bool has_figures(const struct compare_printer *printer) {
    const struct comparison *comparison = printer->comparison;
    for (size_t i = 0; i < comparison->pair_count; i++) {
        const struct pair *pair = &comparison->pairs[i];
        if (pair->metrics[NEW]->kind != METRIC_ELAPSED &&
            compare_change(comparison, pair, printer->tallies).verdict != VERDICT_ABSENT)
            return true;
    }
    return false;
}

/* "make > cc > cc1 gun.c (4120)" */
static void put_process(const struct compare_printer *printer, enum side side, size_t id) {
    const struct text_writer *writer = &printer->writer;
    struct process *const *processes = printer->comparison->runs[side]->processes;
    size_t ancestors[ANCESTORS_NAMED], count = 0, above = processes[id]->parent;
    for (; above != NO_PARENT && count < ANCESTORS_NAMED; above = processes[above]->parent)
        ancestors[count++] = above;
    if (above != NO_PARENT) text_writer_put(writer, STYLE_FAINT, "... > ");
    while (count-- > 0) {
        char *program = label_program(processes[ancestors[count]]->args, writer->charset);
        text_writer_put(writer, STYLE_FAINT, program);
        text_writer_put(writer, STYLE_FAINT, " > ");
        free(program);
    }
    char *command = text_command(writer, processes[id]->args, TEXT_COMMAND_WIDTH);
    text_writer_put(writer, STYLE_BOLD, command);
    fprintf(writer->out, "%s\n", text_pid(processes[id]).text);
    free(command);
}

static void put_changed(struct compare_printer *printer, enum side side, size_t id) {
    const struct comparison *comparison = printer->comparison;
    const struct process *old = counterpart_of(comparison, id);
    const struct process *new = comparison->runs[side]->processes[id];
    const struct text_writer *writer = &printer->writer;
    fputc('\n', writer->out);
    put_process(printer, side, id);

    char *before = text_command(writer, old->args, TEXT_COMMAND_WIDTH);
    char *after = text_command(writer, new->args, TEXT_COMMAND_WIDTH);
    if (strcmp(before, after) != 0)
        fprintf(writer->out, "%*swas: %s\n", COMPARE_INDENT, "", before);
    free(before);
    free(after);
    if (ended_otherwise(old, new))
        fprintf(writer->out, "%*s%s, then %s\n", COMPARE_INDENT, "",
                quantity_outcome(old->exit).text, quantity_outcome(new->exit).text);

    take_counterparts(printer, id);
    struct change change;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (is_notable(printer, &comparison->pairs[i], &change))
            compare_put_change(printer, &comparison->pairs[i], &change);
}

static void put_unmatched(struct compare_printer *printer, enum side side, size_t id) {
    const struct metric *lead = lead_of(printer->comparison, side);
    take_process(printer, side, id);
    compare_put_value(&printer->writer, lead, metric_value(lead, printer->tallies[side]));
    text_writer_pad(&printer->writer, COMPARE_INDENT);
    put_process(printer, side, id);
}

/* The processes of one section, by how much of the lead metric they gained or lost. */
struct listing {
    struct place *places;
    size_t count;
};

static void list(struct listing *listing, size_t id, double size) {
    *APPEND(listing->places, listing->count) = (struct place){.key = -fabs(size), .index = id};
}

/* Frees the listing. */
static void put_listing(struct compare_printer *printer, struct listing *listing, enum side side,
                        void (*put)(struct compare_printer *, enum side, size_t)) {
    bool cut = !printer->writer.view->all_rows && listing->count > MOST_LISTED;
    places_sort(listing->places, listing->count);
    for (size_t i = 0; i < (cut ? MOST_LISTED : listing->count); i++)
        put(printer, side, listing->places[i].index);
    if (cut)
        text_writer_line(&printer->writer, STYLE_PLAIN, "And %zu more; --all-rows shows them.",
                         listing->count - MOST_LISTED);
    free(listing->places);
}

static void put_changes(struct compare_printer *printer) {
    const struct comparison *comparison = printer->comparison;
    const struct run *run = comparison->runs[NEW];
    const struct text_writer *writer = &printer->writer;
    struct listing changed = {0};
    size_t compared = 0, bare = 0;
    for (size_t id = 0; id < run->process_count; id++) {
        if (comparison->counterparts[NEW][id] == NO_MATCH) continue;
        if (ranks_is_title(run, run->processes[id])) continue;
        take_counterparts(printer, id);
        bool listed = has_changed(printer, id);
        if (listed) list(&changed, id, lead_in_hand(printer, NEW) - lead_in_hand(printer, OLD));
        if (listed || has_figures(printer))
            compared++;
        else
            bare++;
    }
    if (compared || bare) fputc('\n', writer->out);
    if (bare)
        text_writer_line(writer, STYLE_PLAIN, "No figures to compare for %zu process%s.", bare,
                         text_writer_plural(bare, "es"));
    if (changed.count)
        text_writer_line(writer, STYLE_BOLD, "Changed: %zu of %zu matched process%s", changed.count,
                         compared, text_writer_plural(compared, "es"));
    else if (compared)
        text_writer_line(writer, STYLE_BOLD, "No change beyond noise in %zu matched process%s.",
                         compared, text_writer_plural(compared, "es"));
    put_listing(printer, &changed, NEW, put_changed);
}

static void put_unmatched_of(struct compare_printer *printer, enum side side) {
    const struct comparison *comparison = printer->comparison;
    const struct metric *lead = lead_of(comparison, side);
    const struct run *run = comparison->runs[side];
    struct listing alone = {0};
    for (size_t id = 0; id < run->process_count; id++) {
        if (comparison->counterparts[side][id] != NO_MATCH) continue;
        if (ranks_is_title(run, run->processes[id])) continue;
        take_process(printer, side, id);
        list(&alone, id, lead_in_hand(printer, side));
    }
    if (alone.count == 0) return;
    fputc('\n', printer->writer.out);
    text_writer_line(&printer->writer, STYLE_BOLD, "%s: %zu process%s, by %s",
                     side == NEW ? "Appeared" : "Vanished", alone.count,
                     text_writer_plural(alone.count, "es"), lead->noun);
    put_listing(printer, &alone, side, put_unmatched);
}

void compare_put_processes(struct compare_printer *printer) {
    put_changes(printer);
    put_unmatched_of(printer, NEW);
    put_unmatched_of(printer, OLD);
}
