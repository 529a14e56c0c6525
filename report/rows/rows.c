#include "report/rows/rows.h"

#include "report/runs/ranks.h"

/* What is left of a process's counts without those of its execs. */
static void add_before_exec(const struct metrics *metrics, struct count *tally,
                            const struct process *process) {
    struct count rest[MAX_EVENTS];
    for (size_t event = 0; event < metrics->event_count; event++) {
        rest[event] = process->own[event];
        for (size_t i = 0; i < process->exec_count; i++) {
            uint64_t part = process->execs[i].own[event].value;
            rest[event].value -= part < rest[event].value ? part : rest[event].value;
        }
    }
    tally_add_counts(metrics, tally, rest);
}

/* Between repeats, threads and execs correspond by their order. */
static void sum_part(const struct row_figures *summary, struct count *sums, const struct row *row) {
    for (size_t run = 0; run < summary->repeats->count; run++) {
        const struct process *process = repeats_process(summary->repeats, row->id, run);
        struct count *tally = sums_of_run(summary, sums, run);
        if (!process) continue;
        if (row->kind == ROW_BEFORE_EXEC) add_before_exec(summary->metrics, tally, process);
        if (row->kind == ROW_THREAD && row->part < process->thread_count)
            tally_add_thread(summary->metrics, tally, &process->threads[row->part]);
        if (row->kind == ROW_EXEC && row->part < process->exec_count)
            tally_add_counts(summary->metrics, tally, process->execs[row->part].own);
    }
}

static long number_of(const struct rows *rows, const struct row *row) {
    if (row->kind != ROW_PROCESS && row->kind != ROW_THREAD) return NO_NUMBER;
    const struct process *process = repeats_example(rows->summary->repeats, row->id);
    if (ranks_is_branch(process)) return NO_NUMBER;
    return row->kind == ROW_THREAD ? process->threads[row->part].tid : process->pid;
}

struct figures rows_figures(const struct rows *rows, const struct row *row) {
    if (!row->sums) {
        sums_clear(rows->summary, rows->scratch);
        if (row->kind == ROW_PROCESS)
            sums_add_process(rows->summary, rows->scratch, row->id);
        else
            sum_part(rows->summary, rows->scratch, row);
    }
    return (struct figures){.sums = row->sums ? row->sums : rows->scratch,
                            .parent_miss_rate = row->parent_miss_rate,
                            .number = number_of(rows, row),
                            .processes = row->census.processes};
}

const struct args *rows_args(const struct rows *rows, const struct row *row) {
    const struct process *process = repeats_example(rows->summary->repeats, row->id);
    return row->kind == ROW_EXEC ? process->execs[row->part].args : process->args;
}
