#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "report/compare/compare_text.h"
#include "report/json/load.h"
#include "tracer/cli/modes.h"
#include "tracer/cli/outputs_file.h"
#include "tracer/cli/say.h"

enum { EXIT_TRIPPED = 1 };

static bool check_names(const struct options *options, struct error *error) {
    const char *output = options->files[FILE_TEXT];
    if (strcmp(options->operands[OLD], "-") == 0 && strcmp(options->operands[NEW], "-") == 0)
        return error_set(error, EINVAL, "only one of the runs can come from standard input");
    for (enum side side = OLD; output && side < SIDES; side++)
        if (file_is_same_regular(output, options->operands[side]))
            return error_set(error, EINVAL, "-o %s would replace a run that it compares", output);
    return true;
}

static bool parse_gates(const struct options *options, struct gates *gates, struct error *error) {
    for (size_t i = 0; i < options->fail_above.count; i++)
        if (!gates_parse(gates, options->fail_above.items[i], error)) return false;
    return true;
}

/* Standard output if there is no -o, since no command owns it; with -q, nowhere. */
static bool write_text(const struct options *options, const struct comparison *comparison,
                       const struct gates *gates, struct error *error) {
    const char *name = options->files[FILE_TEXT];
    if (!name && options->quiet) return true;
    struct destination *destination = destination_create(name ? name : "-", error);
    FILE *out = destination ? destination_open(destination, error) : NULL;
    if (out) {
        struct screen screen = screen_of(out);
        compare_write(out, comparison, gates, &options->view, &screen);
    }
    bool written = out && destination_commit(destination, error);
    if (destination) destination_destroy(destination);
    return written;
}

/* The reason for a status other than 0 is said even with -q, unless it is on stdout already. */
static int conclude(const struct options *options, const struct gates *gates) {
    int status = 0;
    for (const struct gate *gate = gates->items; gate < gates->items + gates->count; gate++) {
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

static int compare(const struct options *options, const struct run *old, const struct run *new,
                   struct gates *gates) {
    struct error error;
    struct comparison *comparison = compare_create(old, new);
    for (size_t i = 0; i < gates->count; i++) gate_judge(&gates->items[i], comparison);
    int status = write_text(options, comparison, gates, &error) ? conclude(options, gates)
                                                                : say_error(&error);
    compare_destroy(comparison);
    return status;
}

int mode_compare(const struct options *options) {
    struct error error;
    struct gates gates = {0};
    bool usable = check_names(options, &error) && parse_gates(options, &gates, &error);
    struct run *old = usable ? load_file(options->operands[OLD], &error) : NULL;
    struct run *new = old ? load_file(options->operands[NEW], &error) : NULL;
    int status = new ? compare(options, old, new, &gates) : say_error(&error);
    run_destroy(old);
    run_destroy(new);
    gates_destroy(&gates);
    return status;
}
