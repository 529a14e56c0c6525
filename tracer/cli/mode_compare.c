#include <stdlib.h>

#include "base/memory.h"
#include "report/compare/phrases.h"
#include "tracer/cli/options.h"
#include "tracer/cli/output/outputs.h"
#include "tracer/cli/saved_runs.h"
#include "tracer/cli/say.h"

enum { EXIT_TRIPPED = 1 };

static bool parse_gates(const struct options *options, struct gates *gates, struct error *error) {
    for (size_t i = 0; i < options->fail_above.count; i++)
        if (!gates_parse(gates, options->fail_above.items[i], error)) return false;
    return true;
}

static void say_and_free(char *line) {
    say(line);
    free(line);
}

/* A limit never passes or fails in silence: where the text is not shown, its warnings and the
 * reason for a status other than 0 go to stderr, even with -q. */
static int conclude(const struct options *options, const struct findings *findings) {
    static const int statuses[] = {[GATE_PASSED] = EXIT_SUCCESS,
                                   [GATE_TRIPPED] = EXIT_TRIPPED,
                                   [GATE_UNDECIDED] = EXIT_OWN_FAILURE};
    const struct gates *gates = findings->gates;
    bool unseen = options->quiet || options->files[FILE_TEXT];
    for (size_t i = 0; unseen && gates->count && i < findings->warnings.count; i++)
        if (findings->warnings.items[i] != findings->warnings.obstacle)
            say_and_free(xasprintf("warning: %s", findings->warnings.items[i]));
    for (size_t i = 0; i < gates->count; i++) {
        const struct gate *gate = &gates->items[i];
        if (gate->result == GATE_PASSED || (gate->result == GATE_TRIPPED && !unseen)) continue;
        say_and_free(phrase_gate(gate));
        if (gate->why.remedy[0]) say(gate->why.remedy);
        if (gate->likely_cause) say(gate->likely_cause);
    }
    return statuses[gates_result(gates)];
}

static int compare(struct outputs *outputs, const struct saved_runs sides[SIDES],
                   struct gates *gates) {
    const struct gathered *old = &sides[OLD].gathered, *new = &sides[NEW].gathered;
    struct comparison *comparison = compare_create(row_figures_create(old->repeats, old->count),
                                                   row_figures_create(new->repeats, new->count));
    struct findings *findings = findings_create(comparison, gates);
    bool written = final_comparison(outputs, findings);
    int status = conclude(outputs->options, findings);
    findings_destroy(findings);
    compare_destroy(comparison);
    return written ? status : EXIT_OWN_FAILURE;
}

/* Patterns are expanded first, so that an output can be refused if it is one of the input files. */
static int load_and_compare(const struct options *options, struct saved_runs sides[SIDES],
                            struct gates *gates) {
    struct options expanded = *options;
    expanded.operands = xcalloc(sides[OLD].count + sides[NEW].count + 1, sizeof *expanded.operands);
    expanded.operand_count = 0;
    for (enum side side = OLD; side < SIDES; side++)
        for (size_t i = 0; i < sides[side].count; i++)
            expanded.operands[expanded.operand_count++] = sides[side].names[i];

    struct error error;
    struct outputs *outputs = outputs_create(&expanded, &error);
    bool loaded = outputs != NULL;
    for (enum side side = OLD; loaded && side < SIDES; side++)
        loaded = saved_runs_read(&sides[side], &error) && saved_runs_gather(&sides[side], &error);
    int status = loaded ? compare(outputs, sides, gates) : say_error(&error);
    outputs_destroy(outputs);
    free(expanded.operands);
    return status;
}

int mode_compare(const struct options *options) {
    struct error error;
    struct gates gates = {0};
    struct saved_runs sides[SIDES] = {0};
    bool usable = parse_gates(options, &gates, &error) &&
                  saved_runs_divide(options->operands, options->operand_count, &sides[OLD],
                                    &sides[NEW], &error);
    int status = usable ? load_and_compare(options, sides, &gates) : say_error(&error);
    saved_runs_destroy(&sides[OLD]);
    saved_runs_destroy(&sides[NEW]);
    gates_destroy(&gates);
    return status;
}
