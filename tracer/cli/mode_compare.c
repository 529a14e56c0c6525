#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "report/compare/compare_text.h"
#include "report/json/load.h"
#include "tracer/cli/modes.h"
#include "tracer/cli/output/final.h"
#include "tracer/cli/say.h"

enum { EXIT_TRIPPED = 1 };

static bool check_names(const struct options *options, struct error *error) {
    if (strcmp(options->operands[OLD], "-") == 0 && strcmp(options->operands[NEW], "-") == 0)
        return error_set(error, EINVAL, "only one of the runs can come from standard input");
    return true;
}

static bool parse_gates(const struct options *options, struct gates *gates, struct error *error) {
    for (size_t i = 0; i < options->fail_above.count; i++)
        if (!gates_parse(gates, options->fail_above.items[i], error)) return false;
    return true;
}

/* The reason for a status other than 0 is said even with -q, unless it is on stdout already. */
static int conclude(const struct options *options, const struct gates *gates) {
    int status = 0;
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        if (gate->result == GATE_PASSED) continue;
        char *verdict = compare_gate_line(gate);
        if (gate->result == GATE_UNDECIDED || options->quiet || options->files[FILE_TEXT])
            say(verdict);
        free(verdict);
        if (gate->result == GATE_TRIPPED && status == 0) status = EXIT_TRIPPED;
        if (gate->result == GATE_TRIPPED) continue;
        if (gate->why.remedy[0]) say(gate->why.remedy);
        status = EXIT_OWN_FAILURE;
    }
    return status;
}

static int compare(const struct options *options, struct outputs *outputs,
                   struct run *const runs[SIDES], struct gates *gates) {
    struct comparison *comparison = compare_create(runs[OLD], runs[NEW]);
    for (size_t i = 0; i < gates->count; i++) gate_judge(&gates->items[i], comparison);
    bool written = final_comparison(outputs, comparison, gates);
    int status = conclude(options, gates);
    compare_destroy(comparison);
    return written ? status : EXIT_OWN_FAILURE;
}

int mode_compare(const struct options *options) {
    struct error error;
    struct gates gates = {0};
    struct run *runs[SIDES];
    bool usable = check_names(options, &error) && parse_gates(options, &gates, &error);
    struct outputs *outputs = usable ? outputs_create(options, &error) : NULL;
    runs[OLD] = outputs ? load_file(options->operands[OLD], &error) : NULL;
    runs[NEW] = runs[OLD] ? load_file(options->operands[NEW], &error) : NULL;
    int status = runs[NEW] ? compare(options, outputs, runs, &gates) : say_error(&error);
    run_destroy(runs[OLD]);
    run_destroy(runs[NEW]);
    outputs_destroy(outputs);
    gates_destroy(&gates);
    return status;
}
