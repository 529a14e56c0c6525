#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/rows/rows.h"

enum { MISSES = 1 };

/* Adds its misses to `misses`. */
static struct run *random_run(unsigned *seed, uint64_t *misses) {
    static const char *const names[] = {"l1d-accesses", "l1d-misses"};
    struct run *run = run_create();
    for (size_t i = 0; i < LENGTH(names); i++)
        *APPEND(run->events, run->event_count) = (struct event){.name = names[i], .role = names[i]};
    for (size_t id = 0, count = 1 + (size_t)rand_r(seed) % 200; id < count; id++) {
        struct process *process = run_add_process(run);
        process->pid = 100 + (int)id;
        process->parent = id ? (size_t)rand_r(seed) % id : NO_PARENT;
        process->args = run_args(run, &"abcde"[rand_r(seed) % 5], 1);
        for (size_t i = 0; i < LENGTH(names); i++) {
            uint64_t value = (uint64_t)rand_r(seed) >> rand_r(seed) % 31;
            process->own[i] = rand_r(seed) % 9
                                  ? (struct count){.value = value, .state = COUNT_EXACT}
                                  : (struct count){.state = COUNT_NOT_COUNTED};
        }
        *misses += process->own[MISSES].value;
    }
    return run;
}

static void check_view(const struct row_figures *summary, const struct view *view, size_t width,
                       uint64_t misses) {
    struct rows *rows = rows_create(summary, view, &(struct screen){.width = width});
    uint64_t sum = 0;
    size_t processes = 0;
    for (size_t i = 0; i < rows->count; i++) {
        struct figures figures = rows_figures(rows, &rows->items[i]);
        for (size_t run = 0; run < summary->repeats->count; run++)
            sum += figures.sums[run * summary->metrics->slot_count + MISSES].value;
        processes += figures.processes;
    }
    cr_assert_eq(sum, misses);
    cr_assert_eq(processes, summary->repeats->tree->process_count);
    rows_destroy(rows);
}

Test(rows, every_view_of_any_runs_counts_each_process_once) {
    static const struct view views[] = {
        {.depth = ANY_DEPTH},
        {.depth = ANY_DEPTH, .sort = "l1d-hit"},
        {.depth = ANY_DEPTH, .top = 5, .sort = "vs-parent"},
        {.depth = ANY_DEPTH, .by_program = true},
        {.depth = ANY_DEPTH, .by_program = true, .top = 2},
        {.depth = 0},
        {.depth = 4, .sort = "spread"},
        {.depth = 2, .top = 3},
    };
    unsigned seed = 1;
    for (size_t trial = 0; trial < 60; trial++) {
        struct run *runs[3];
        size_t count = 1 + trial % LENGTH(runs);
        uint64_t misses = 0;
        for (size_t i = 0; i < count; i++) runs[i] = random_run(&seed, &misses);
        struct row_figures *summary = row_figures_create(runs, count);
        for (size_t i = 0; i < LENGTH(views); i++)
            check_view(summary, &views[i], trial % 2 * 80, misses);
        row_figures_destroy(summary);
        for (size_t i = 0; i < count; i++) run_destroy(runs[i]);
    }
}

Test(rows, a_folded_tree_fits_the_screen_unless_what_it_must_keep_is_longer) {
    enum { HEIGHT = 40, BUDGET = 30, LEAVES = 500 };
    unsigned seed = 1;
    for (size_t trial = 0; trial < 40; trial++) {
        struct run *run = run_create();
        *APPEND(run->events, run->event_count) = (struct event){.name = "faults"};
        size_t large = 1 + (size_t)rand_r(&seed) % LEAVES;
        for (size_t id = 0; id <= LEAVES; id++) {
            struct process *process = run_add_process(run);
            process->parent = id == 0 ? NO_PARENT : id <= 50 ? 0 : (size_t)rand_r(&seed) % 51;
            process->own[0] =
                (struct count){.value = 1 + (uint64_t)rand_r(&seed) % 9, .state = COUNT_EXACT};
            process->cpu_ns = id == large ? LEAVES / 8 : 1;
        }
        struct row_figures *summary = row_figures_create(&run, 1);
        struct rows *rows =
            rows_create(summary, &view_plain, &(struct screen){.width = 80, .height = HEIGHT});
        bool kept = false;
        for (size_t i = 0; i < rows->count; i++)
            kept |= rows->items[i].kind == ROW_PROCESS && rows->items[i].id == large;
        cr_assert(kept);
        cr_assert(rows->count > BUDGET - 3 && rows->count <= BUDGET, "%zu rows", rows->count);
        rows_destroy(rows);
        row_figures_destroy(summary);
        run_destroy(run);
    }
}
