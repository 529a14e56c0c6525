#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/json/load.h"
#include "report/runs/gather.h"
#include "tracer/cli/modes.h"
#include "tracer/cli/output/final.h"
#include "tracer/cli/say.h"

static bool load_all(const struct options *options, struct saved *saved, struct error *error) {
    for (size_t i = 0; i < options->operand_count; i++) {
        saved[i] = (struct saved){options->operands[i], load_file(options->operands[i], error)};
        if (!saved[i].run) return false;
        if (saved[i].run->sampled_event || (!options->stacks && !options->files[FILE_FOLDED]))
            continue;
        error_set(error, EINVAL, "%.300s holds no call stacks", saved[i].name);
        return error_remedy(error, "run the command again with --stacks");
    }
    return true;
}

static bool write_all(struct outputs *outputs, const struct gathered *gathered) {
    bool written = true;
    for (size_t i = 0; i < gathered->count; i++) {
        const struct run *run = gathered->repeats[i];
        final_intervals(outputs, run);
        written &= final_save(outputs, run, i + 1);
    }
    return final_report(outputs, gathered->repeats, gathered->count) && written;
}

static int report(const struct options *options, const struct gathered *gathered) {
    struct options repeated = *options;
    repeated.repeat = gathered->count;
    struct error error;
    struct outputs *outputs = outputs_create(&repeated, &error);
    int status = EXIT_OWN_FAILURE;
    if (!outputs || !view_check(gathered->repeats[0], &options->view, &error))
        say_error(&error);
    else if (write_all(outputs, gathered))
        status = EXIT_SUCCESS;
    outputs_destroy(outputs);
    return status;
}

int mode_load(const struct options *options) {
    struct saved *saved = xcalloc(options->operand_count, sizeof *saved);
    struct gathered gathered = {0};
    struct error error;
    bool loaded = load_all(options, saved, &error) &&
                  gather(saved, options->operand_count, &gathered, &error);
    int status = loaded ? report(options, &gathered) : say_error(&error);
    gather_destroy(&gathered);
    for (size_t i = 0; i < options->operand_count; i++) run_destroy(saved[i].run);
    free(saved);
    return status;
}
