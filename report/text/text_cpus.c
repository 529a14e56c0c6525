/* The table of CPUs, which for -a without --per-cpu is its total alone. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/text/table.h"
#include "report/text/text_parts.h"

struct cpu_line {
    struct figures figures;
    struct count *sums;
};

static struct cpu_line *line_of(const struct row_figures *summary, struct cpu_line **lines,
                                size_t *count, int cpu, size_t guess) {
    if (guess < *count && (*lines)[guess].figures.number == cpu) return &(*lines)[guess];
    for (size_t i = 0; i < *count; i++)
        if ((*lines)[i].figures.number == cpu) return &(*lines)[i];
    struct cpu_line *line = APPEND(*lines, *count);
    line->sums = sums_create(summary);
    line->figures = (struct figures){.sums = line->sums, .number = cpu};
    return line;
}

static size_t sum_cpus(const struct row_figures *summary, struct cpu_line **lines) {
    size_t count = 0;
    for (size_t i = 0; i < summary->repeats->count; i++) {
        const struct run *run = summary->repeats->runs[i];
        for (size_t j = 0; j < run->cpu_count; j++) {
            struct cpu_line *line = line_of(summary, lines, &count, run->cpus[j].cpu, j);
            tally_add_counts(summary->metrics, sums_of_run(summary, line->sums, i),
                             run->cpus[j].totals);
        }
    }
    return count;
}

void text_cpus(struct text_writer *writer) {
    const struct row_figures *summary = writer->summary;
    struct cpu_line *lines = NULL;
    size_t count = sum_cpus(summary, &lines);
    struct column key = {.kind = COLUMN_NUMBER};
    if (writer->view->sort)
        columns_find(summary, SUBJECT_CPUS, writer->view->sort, &key, &(struct error){0});

    struct table *table = table_create(writer, SUBJECT_CPUS);
    struct figures total = {.sums = summary->total, .is_total = true};
    struct rank_key *keys = xcalloc(count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        table_measure(table, &lines[i].figures);
        keys[i] = column_rank_key(summary, &key, &lines[i].figures, NULL, i);
    }
    rank_keys_sort(keys, count);
    table_measure(table, &total);
    table_fit(table, 0);

    fputc('\n', writer->out);
    table_print_heading(table, "");
    for (size_t i = 0; i < count; i++) table_print_line(table, &lines[keys[i].index].figures);
    table_print_line(table, &total);
    writer->in_paragraph = false;
    table_note_hidden(table);

    for (size_t i = 0; i < count; i++) free(lines[i].sums);
    free(lines);
    free(keys);
    table_destroy(table);
}
