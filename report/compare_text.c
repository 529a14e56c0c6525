#include "report/compare_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/cell.h"
#include "report/match.h"
#include "report/quantity.h"
#include "report/text_parts.h"

enum { MOST_LISTED = 20, NUMBER_WIDTH = 9, CHANGE_WIDTH = 11, ANCESTORS_NAMED = 2, INDENT = 2 };

struct printer {
    const struct comparison *comparison;
    struct page page;
    struct count *tallies[SIDES]; /* of the process in hand */
    size_t name_width;
};

static struct quantity describe_growth(const struct change *change) {
    double growth = compare_growth(change);
    if (growth == 0) return (struct quantity){"same"};
    if (isinf(growth)) return (struct quantity){"from 0"};
    if (fabs(growth) < 0.00005) return (struct quantity){"<0.01%"};
    if (growth >= 1) return quantity_times(1 + growth);
    struct quantity percent;
    snprintf(percent.text, sizeof percent.text, "%+.*f%%", fabs(growth) < 0.01 ? 2 : 1,
             100 * growth);
    return percent;
}

/* A percentage changes by points. */
static struct quantity describe(const struct pair *pair, const struct change *change) {
    const struct rate *rate = pair->metrics[NEW]->rate;
    double difference = change->values[NEW].number - change->values[OLD].number;
    if (change->verdict == VERDICT_UNKNOWN) return (struct quantity){"unknown"};
    if (!rate || difference == 0 || (rate->kind != RATE_HIT && rate->kind != RATE_MISS))
        return describe_growth(change);
    struct quantity points;
    snprintf(points.text, sizeof points.text, "%+.2f pt", 100 * difference);
    return points;
}

static enum style style_of(const struct pair *pair, const struct change *change) {
    if (change->verdict != VERDICT_CHANGED) return STYLE_FAINT;
    const struct rate *rate = pair->metrics[NEW]->rate;
    bool more_is_better = rate && (rate->kind == RATE_HIT || rate->kind == RATE_RATIO);
    bool grew = change->values[NEW].number > change->values[OLD].number;
    return grew == more_is_better ? STYLE_BOLD : STYLE_FAILURE;
}

static void put_right(const struct page *page, enum style style, const char *text, size_t width) {
    page_pad(page, strlen(text) < width ? width - strlen(text) : 1);
    page_put(page, style, text);
}

static void put_value(struct page *page, const struct metric *metric, struct value value) {
    struct cell cell = cell_of_metric(metric, value);
    page->signs |= cell.sign;
    put_right(page, cell.style, cell.text, NUMBER_WIDTH);
}

static void put_change(struct printer *printer, const struct pair *pair,
                       const struct change *change) {
    struct page *page = &printer->page;
    char *name = label_escape(pair->metrics[NEW]->key, page->charset);
    fprintf(page->out, "%*s%s", INDENT, "", name);
    page_pad(page, printer->name_width - INDENT - label_width(name));
    free(name);
    for (enum side side = OLD; side < SIDES; side++)
        put_value(page, pair->metrics[side], change->values[side]);
    put_right(page, style_of(pair, change), describe(pair, change).text, CHANGE_WIDTH);
    if (change->verdict == VERDICT_NOISE && compare_growth(change) != 0)
        page_put(page, STYLE_FAINT, "  within noise");
    fputc('\n', page->out);
}

static void put_totals(struct printer *printer) {
    const struct comparison *comparison = printer->comparison;
    const struct page *page = &printer->page;
    fputc('\n', page->out);
    page_put(page, STYLE_BOLD, "TOTAL");
    put_right(page, STYLE_BOLD, "OLD", printer->name_width - strlen("TOTAL") + NUMBER_WIDTH);
    put_right(page, STYLE_BOLD, "NEW", NUMBER_WIDTH);
    put_right(page, STYLE_BOLD, "CHANGE", CHANGE_WIDTH);
    fputc('\n', page->out);
    for (size_t i = 0; i < comparison->pair_count; i++) {
        const struct pair *pair = &comparison->pairs[i];
        struct change change = compare_change(comparison, pair, comparison->totals);
        if (change.verdict != VERDICT_ABSENT) put_change(printer, pair, &change);
    }
}

static void take_process(struct printer *printer, enum side side, size_t id) {
    const struct metrics *metrics = printer->comparison->metrics[side];
    tally_clear(metrics, printer->tallies[side]);
    tally_add_process(metrics, printer->tallies[side],
                      printer->comparison->runs[side]->processes[id]);
}

static void take_counterparts(struct printer *printer, size_t new_id) {
    take_process(printer, NEW, new_id);
    take_process(printer, OLD, printer->comparison->counterparts[NEW][new_id]);
}

/* Of the counterparts in hand. A process's elapsed time is mostly its waiting for others. */
static bool is_notable(const struct printer *printer, const struct pair *pair,
                       struct change *change) {
    if (pair->metrics[NEW]->kind == METRIC_ELAPSED) return false;
    *change = compare_change(printer->comparison, pair, printer->tallies);
    bool few = change->values[OLD].few && change->values[NEW].few;
    return !few && (change->verdict == VERDICT_CHANGED || change->verdict == VERDICT_UNKNOWN);
}

static const struct metric *lead_of(const struct comparison *comparison, enum side side) {
    const struct metrics *metrics = comparison->metrics[side];
    return comparison->runs[side]->scope == SCOPE_TREE ? metrics->lead : metrics->cpu;
}

static double lead_in_hand(const struct printer *printer, enum side side) {
    double number = metric_value(lead_of(printer->comparison, side), printer->tallies[side]).number;
    return isnan(number) ? 0 : number;
}

static const struct process *counterpart_of(const struct comparison *comparison, size_t new_id) {
    return comparison->runs[OLD]->processes[comparison->counterparts[NEW][new_id]];
}

static bool ended_otherwise(const struct process *old, const struct process *new) {
    return old->exit.kind != new->exit.kind || old->exit.value != new->exit.value;
}

static bool has_changed(const struct printer *printer, size_t new_id) {
    const struct comparison *comparison = printer->comparison;
    struct change change;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (is_notable(printer, &comparison->pairs[i], &change)) return true;
    return ended_otherwise(counterpart_of(comparison, new_id),
                           comparison->runs[NEW]->processes[new_id]);
}

/* "make > cc > cc1 gun.c (4120)" */
static void put_process(const struct printer *printer, enum side side, size_t id) {
    const struct page *page = &printer->page;
    struct process *const *processes = printer->comparison->runs[side]->processes;
    size_t ancestors[ANCESTORS_NAMED], count = 0, above = processes[id]->parent;
    for (; above != NO_PARENT && count < ANCESTORS_NAMED; above = processes[above]->parent)
        ancestors[count++] = above;
    if (above != NO_PARENT) page_put(page, STYLE_FAINT, "... > ");
    while (count-- > 0) {
        char *program = label_program(processes[ancestors[count]]->args, page->charset);
        page_put(page, STYLE_FAINT, program);
        page_put(page, STYLE_FAINT, " > ");
        free(program);
    }
    char *command = text_command(page, processes[id]->args, TEXT_COMMAND_WIDTH);
    page_put(page, STYLE_BOLD, command);
    fprintf(page->out, " (%d)\n", processes[id]->pid);
    free(command);
}

static void put_changed(struct printer *printer, enum side side, size_t id) {
    const struct comparison *comparison = printer->comparison;
    const struct process *old = counterpart_of(comparison, id);
    const struct process *new = comparison->runs[side]->processes[id];
    const struct page *page = &printer->page;
    fputc('\n', page->out);
    put_process(printer, side, id);

    char *before = text_command(page, old->args, TEXT_COMMAND_WIDTH);
    char *after = text_command(page, new->args, TEXT_COMMAND_WIDTH);
    if (strcmp(before, after) != 0) fprintf(page->out, "%*swas: %s\n", INDENT, "", before);
    free(before);
    free(after);
    if (ended_otherwise(old, new))
        fprintf(page->out, "%*s%s, then %s\n", INDENT, "", quantity_outcome(old->exit).text,
                quantity_outcome(new->exit).text);

    take_counterparts(printer, id);
    struct change change;
    for (size_t i = 0; i < comparison->pair_count; i++)
        if (is_notable(printer, &comparison->pairs[i], &change))
            put_change(printer, &comparison->pairs[i], &change);
}

static void put_unmatched(struct printer *printer, enum side side, size_t id) {
    const struct metric *lead = lead_of(printer->comparison, side);
    take_process(printer, side, id);
    put_value(&printer->page, lead, metric_value(lead, printer->tallies[side]));
    page_pad(&printer->page, INDENT);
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
static void put_listing(struct printer *printer, struct listing *listing, enum side side,
                        void (*put)(struct printer *, enum side, size_t)) {
    bool cut = !printer->page.view->all_rows && listing->count > MOST_LISTED;
    places_sort(listing->places, listing->count);
    for (size_t i = 0; i < (cut ? MOST_LISTED : listing->count); i++)
        put(printer, side, listing->places[i].index);
    if (cut)
        page_line(&printer->page, STYLE_PLAIN, "And %zu more; --all-rows shows them.",
                  listing->count - MOST_LISTED);
    free(listing->places);
}

static void put_changes(struct printer *printer) {
    const struct comparison *comparison = printer->comparison;
    struct listing changed = {0};
    size_t matched = 0;
    for (size_t id = 0; id < comparison->runs[NEW]->process_count; id++) {
        if (comparison->counterparts[NEW][id] == NO_MATCH) continue;
        matched++;
        take_counterparts(printer, id);
        if (has_changed(printer, id))
            list(&changed, id, lead_in_hand(printer, NEW) - lead_in_hand(printer, OLD));
    }
    if (matched == 0) return;
    fputc('\n', printer->page.out);
    if (changed.count == 0)
        page_line(&printer->page, STYLE_BOLD, "No change beyond noise in %zu matched process%s.",
                  matched, page_plural(matched, "es"));
    else
        page_line(&printer->page, STYLE_BOLD, "Changed: %zu of %zu matched process%s",
                  changed.count, matched, page_plural(matched, "es"));
    put_listing(printer, &changed, NEW, put_changed);
}

static void put_unmatched_of(struct printer *printer, enum side side) {
    const struct comparison *comparison = printer->comparison;
    const struct metric *lead = lead_of(comparison, side);
    struct listing alone = {0};
    for (size_t id = 0; id < comparison->runs[side]->process_count; id++) {
        if (comparison->counterparts[side][id] != NO_MATCH) continue;
        take_process(printer, side, id);
        list(&alone, id, lead_in_hand(printer, side));
    }
    if (alone.count == 0) return;
    fputc('\n', printer->page.out);
    page_line(&printer->page, STYLE_BOLD, "%s: %zu process%s, by %s",
              side == NEW ? "Appeared" : "Vanished", alone.count, page_plural(alone.count, "es"),
              lead->noun);
    put_listing(printer, &alone, side, put_unmatched);
}

static void put_heading(const struct printer *printer, enum side side) {
    struct run *const runs[] = {(struct run *)printer->comparison->runs[side]};
    struct page page = printer->page;
    struct sheet *sheet = sheet_create(runs, 1);
    page.sheet = sheet;
    char *command = text_command(&page, runs[0]->command, TEXT_COMMAND_WIDTH);
    fputs(side == OLD ? "Old: " : "New: ", page.out);
    page_put(&page, STYLE_BOLD, runs[0]->command->count ? command : "All CPUs");
    fputs(": ", page.out);
    text_facts(page.out, sheet);
    fputc('\n', page.out);
    if (side == NEW || printer->comparison->obstacle) text_method(&page);
    free(command);
    sheet_destroy(sheet);
}

static void put_signs(struct page *page) {
    static const struct {
        enum sign sign;
        const char *meaning;
    } meanings[] = {
        {SIGN_ESTIMATED, "~ Estimated: events took turns on the counters."},
        {SIGN_PARTIAL, "* Partly counted; --load on that run says why."},
        {SIGN_IMPOSSIBLE, "! Outside 0 to 100%: more misses than accesses were counted."},
    };
    for (size_t i = 0; i < LENGTH(meanings); i++)
        if (page->signs & meanings[i].sign) page_note(page, STYLE_PLAIN, "%s", meanings[i].meaning);
}

char *compare_gate_line(const struct gate *gate) {
    if (gate->result == GATE_UNDECIDED)
        return xasprintf("cannot apply the limit on %s: %s", gate->name, gate->why.cause);
    const struct change *change = &gate->change;
    const struct metric *const *metrics = gate->pair->metrics;
    return xasprintf(
        "%s: %s went from %s to %s (%s), %s the limit of %g%%%s",
        gate->result == GATE_TRIPPED ? "FAILED" : "Passed", metrics[NEW]->key,
        cell_of_metric(metrics[OLD], change->values[OLD]).text,
        cell_of_metric(metrics[NEW], change->values[NEW]).text, describe_growth(change).text,
        gate->result == GATE_TRIPPED ? "over" : "within", gate->limit_percent,
        change->values[NEW].state == COUNT_PARTIAL ? ", in the processes that were simulated" : "");
}

static void put_gates(struct page *page, const struct gates *gates) {
    page->in_paragraph = false;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++) {
        if (gate->result == GATE_UNDECIDED) continue;
        char *line = compare_gate_line(gate);
        page_note(page, gate->result == GATE_TRIPPED ? STYLE_FAILURE : STYLE_PLAIN, "%s", line);
        free(line);
    }
}

void compare_write(FILE *out, const struct comparison *comparison, const struct gates *gates,
                   const struct view *view, const struct screen *screen) {
    struct printer printer = {
        .comparison = comparison,
        .page = page_begin(out, NULL, view, screen),
        .tallies = {tally_create(comparison->metrics[OLD]), tally_create(comparison->metrics[NEW])},
        .name_width = strlen("TOTAL"),
    };
    for (size_t i = 0; i < comparison->pair_count; i++) {
        char *name = label_escape(comparison->pairs[i].metrics[NEW]->key, printer.page.charset);
        if (INDENT + label_width(name) > printer.name_width)
            printer.name_width = INDENT + label_width(name);
        free(name);
    }
    put_heading(&printer, OLD);
    put_heading(&printer, NEW);
    for (size_t i = 0; i < comparison->warning_count; i++)
        page_line(&printer.page, STYLE_WARNING, "Warning: %s", comparison->warnings[i]);
    if (comparison->pair_count) put_totals(&printer);
    put_changes(&printer);
    put_unmatched_of(&printer, NEW);
    put_unmatched_of(&printer, OLD);
    put_signs(&printer.page);
    put_gates(&printer.page, gates);
    free(printer.tallies[OLD]);
    free(printer.tallies[NEW]);
}
