#include "report/html/words.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/export/json_out.h"
#include "report/labels/label.h"
#include "report/text/text_parts.h"

enum { LONGEST_WHOLE_NAME = 160 };

const struct screen html_screen = {.utf8 = true};

json_t *html_text(char *text) {
    json_t *string = json_out_escaped(text);
    free(text);
    return string;
}

size_t html_number_text(json_t *numbers, char *text) {
    json_t *number = json_object_get(numbers, text);
    if (!number) {
        number = json_integer((json_int_t)json_object_size(numbers));
        json_out_set(numbers, text, number);
    }
    free(text);
    return (size_t)json_integer_value(number);
}

json_t *html_numbered_texts(json_t *numbers) {
    json_t *array = json_array(), *number;
    const char *text;
    json_object_foreach (numbers, text, number)
        json_array_append_new(array, json_out_escaped(text));
    return array;
}

json_t *html_metric_words(const struct metrics *metrics, const struct metric *metric) {
    if (!metric->rate) return json_out_escaped(metric->noun);
    if (metric->is_share) return html_text(xasprintf("part of the cycles for %s", metric->noun));
    if (metric == metrics->beside_hit) return json_string("LLC hit rate beside others");
    const char *part = metrics->items[metric->part].noun;
    const char *whole = metrics->items[metric->whole].noun;
    if (metric == metrics->beside_cost)
        return html_text(xasprintf("growth of %s beside others", part));
    int cache = (int)strcspn(metric->heading, " ");
    switch (metric->rate->kind) {
    case RATE_HIT: return json_sprintf("%.*s hit rate", cache, metric->heading);
    case RATE_MISS: return html_text(xasprintf("rate of %s", part));
    case RATE_RATIO: return html_text(xasprintf("%s over %s", part, whole));
    case RATE_PER_THOUSAND: return html_text(xasprintf("%s per 1,000 %s", part, whole));
    }
    return NULL;
}

const char *html_tone(const struct change *change) {
    if (change->verdict != VERDICT_CHANGED) return NULL;
    bool grew = change_difference(change) > 0;
    return grew == change_more_is_better(change->pair) ? "better" : "worse";
}

char *html_function_name(const char *function) {
    if (strlen(function) <= LONGEST_WHOLE_NAME) return xstrdup(function);
    return function_name_short(function, LONGEST_WHOLE_NAME);
}

json_t *html_text_section(const struct row_figures *summary, unsigned signs,
                          void (*section)(struct text_writer *)) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out) out_of_memory();
    struct text_writer writer = text_writer_begin(out, summary, &view_plain, &html_screen);
    writer.signs = signs;
    for (size_t id = 0; id < summary->first->process_count; id++)
        writer.flags |= summary->first->processes[id]->flags;
    section(&writer);
    fclose(out);
    return json_out_label(text);
}

static void put_facts(struct text_writer *writer) {
    text_facts(writer->out, writer->summary);
}

static void put_method(struct text_writer *writer) {
    text_method(writer);
}

void html_set_title(json_t *object, const struct row_figures *summary) {
    const struct run *run = summary->first;
    json_out_set(object, "command",
                 run->command->count ? json_out_label(label_full(run->command, CHARSET_UTF8))
                                     : json_string("All CPUs"));
    json_out_set(object, "facts", html_text_section(summary, 0, put_facts));
    json_out_set(object, "method", html_text_section(summary, 0, put_method));
    json_out_set(object, "simulated", json_boolean(run_is_simulated(run)));
}
