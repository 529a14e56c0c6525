/* Whatever loads must go through every format, view and comparison, and load again once saved. */
#include <stdlib.h>

#include "base/memory.h"
#include "report/compare/findings.h"
#include "report/formats.h"
#include "report/runs/ranks.h"
#include "report/table/view.h"
#include "tests/fuzz/fuzz.h"

static const struct view views[] = {
    {.depth = ANY_DEPTH},
    {.depth = ANY_DEPTH, .threads = true, .execs = true, .sort = "command", .full_args = true},
    {.depth = ANY_DEPTH, .by_program = true, .top = 2},
    {.depth = 1, .subtree = true, .sort = "share"},
    {.depth = ANY_DEPTH, .top = 2, .sort = "cpu"},
    {.depth = ANY_DEPTH, .critical_path = true, .annotate = true, .data = true},
};

static void write_all(FILE *out, struct run *run, size_t seed) {
    const struct view *view = &views[seed % LENGTH(views)];
    struct screen screen = {.width = seed % 7 * 20, .color = seed % 2, .utf8 = seed % 3};
    if (view_check(run, view, &(struct error){0})) {
        text_write(out, (struct run *[]){run, run}, 1 + seed / 2 % 2, view, &screen);
        markdown_write(out, &run, 1, view);
        benchmark_write(out, &run, 1, view);
        for (size_t i = 0; i < run->interval_count; i++)
            text_write_interval(out, run, i, view, &screen);
    }
    csv_write(out, run);
    html_write(out, run);
    trace_write(out, run);
    folded_write(out, run);
    callgrind_write(out, run);
}

/* With itself, or in either direction with a run of one process. */
static void compare(FILE *out, struct run *run, size_t seed) {
    static const char text[] =
        "{\"format\":1,\"command\":[],\"source\":\"perf\",\"events\":[{\"name\":\"l1d-misses\"}],"
        "\"totals\":{\"l1d-misses\":9},\"processes\":[{\"id\":0,\"pid\":1,\"argv\":[],"
        "\"start_ns\":0,\"end_ns\":1,\"own\":{\"l1d-misses\":9}}]}";
    struct run *other = load_text(text, sizeof text - 1, &(struct error){0});
    struct row_figures *old = row_figures_create(seed % 3 == 0 ? &other : &run, 1);
    struct row_figures *new = row_figures_create(seed % 3 == 1 ? &other : &run, 1);
    struct comparison *comparison = compare_create(old, new);
    struct gates gates = {0};
    gates_parse(&gates, "l1d-misses=1%,l1d-mpki=1%,cpu=1%", &(struct error){0});
    struct findings *findings = findings_create(comparison, &gates);
    compare_write_text(out, findings, &view_plain, &(struct screen){.width = seed % 7 * 20});
    compare_write_markdown(out, findings, &view_plain);
    compare_write_json(out, findings, &view_plain);
    findings_destroy(findings);
    gates_destroy(&gates);
    compare_destroy(comparison);
    run_destroy(other);
}

static void check_saves(const struct run *run) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    json_write(out, run);
    fclose(out);
    struct run *again = load_text(text, size, &(struct error){0});
    if (!again) abort();
    run_destroy(again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct run *run = load_text((const char *)data, size, &(struct error){0});
    if (!run) return 0;
    check_saves(run);
    FILE *out = fopen("/dev/null", "w");
    struct run *merged = size % 11 ? NULL : ranks_merge((struct run *[]){run, run}, 2);
    write_all(out, merged ? merged : run, size);
    compare(out, merged ? merged : run, size);
    fclose(out);
    run_destroy(merged);
    run_destroy(run);
    return 0;
}
