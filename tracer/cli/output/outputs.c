#include "tracer/cli/output/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "report/compare/findings.h"
#include "report/formats.h"
#include "tracer/cli/say.h"

const struct format formats[FILE_KINDS] = {
    [FILE_TEXT] = {.option = "-o"},
    [FILE_JSON] = {"--json", .write_run = json_write, .write_comparison = compare_write_json},
    [FILE_CSV] = {"--csv", .write_run = csv_write},
    [FILE_HTML] = {"--html", .write_run = html_write, .write_comparison = compare_write_html},
    [FILE_TRACE] = {"--trace", .write_run = trace_write},
    [FILE_FOLDED] = {"--folded", .write_run = folded_write},
    [FILE_FOLDED_MERGED] = {"--folded-merged", .write_run = folded_write_merged},
    [FILE_CALLGRIND] = {"--callgrind", .write_run = callgrind_write},
    [FILE_MARKDOWN] = {"--markdown", .write_summary = markdown_write,
                       .write_comparison = compare_write_markdown},
    [FILE_BENCHMARK] = {"--benchmark", .write_summary = benchmark_write},
};

static bool has_command(const struct outputs *outputs) {
    return outputs->options->mode == MODE_RUN;
}

/* `--load a.json --json a.json` is most likely a typing slip, and would replace the saved run. */
static bool spares_inputs(const struct outputs *outputs, const char *name, struct error *error) {
    const struct options *options = outputs->options;
    if (has_command(outputs) || strcmp(name, "-") == 0) return true;
    for (char *const *input = options->operands; *input; input++) {
        if (!file_is_same_regular(name, strcmp(*input, "-") ? *input : "/dev/stdin")) continue;
        error_set(error, EINVAL, "cannot write %.300s: it is one of the runs being loaded", name);
        return error_remedy(error, "give the output another name");
    }
    return true;
}

static struct destination *create_named(const struct outputs *outputs, enum file_kind kind,
                                        size_t repeat, struct error *error) {
    char *name = file_name_expand(outputs->options->files[kind], repeat, error);
    struct destination *destination =
        name && spares_inputs(outputs, name, error) ? destination_create(name, error) : NULL;
    free(name);
    return destination;
}

static bool open_spool(struct outputs *outputs, enum file_kind kind,
                       struct destination *destination) {
    if (destination) outputs->to[kind] = spool_create(destination);
    return destination != NULL;
}

static bool check_later_names(const struct outputs *outputs, enum file_kind kind,
                              struct error *error) {
    for (size_t repeat = 2; repeat <= outputs->options->repeat; repeat++) {
        struct destination *later = create_named(outputs, kind, repeat, error);
        if (!later) return false;
        destination_destroy(later);
    }
    return true;
}

static bool check_repeats(const struct outputs *outputs, enum file_kind kind, struct error *error) {
    const char *pattern = outputs->options->files[kind];
    size_t repeats = outputs->options->repeat;
    if (repeats == 1) return true;
    if (!formats[kind].write_run) {
        if (!file_name_has_repeat(pattern)) return true;
        error_set(error, EINVAL, "%s %.300s: one report covers all %zu runs", formats[kind].option,
                  pattern, repeats);
        return error_remedy(error, "leave %%n out of its name");
    }
    if (file_name_has_repeat(pattern)) return check_later_names(outputs, kind, error);
    if (!destination_is_file(spool_destination(outputs->to[kind]))) return true;
    error_set(error, EINVAL, "%s %.300s: each of the %zu runs would replace the one before",
              formats[kind].option, pattern, repeats);
    return error_remedy(error, "put %%n in the name, as in %s run-%%n.%s", formats[kind].option,
                        formats[kind].option + 2);
}

static bool add_output(struct outputs *outputs, enum file_kind kind, struct error *error) {
    const char *pattern = outputs->options->files[kind];
    if (!open_spool(outputs, kind, create_named(outputs, kind, 1, error))) return false;
    for (enum file_kind other = 0; other < kind; other++) {
        if (!outputs->to[other] || !destination_collides(spool_destination(outputs->to[other]),
                                                         spool_destination(outputs->to[kind])))
            continue;
        error_set(error, EINVAL, "%s and %s would both write to %.300s", formats[other].option,
                  formats[kind].option, strcmp(pattern, "-") ? pattern : "standard output");
        return error_remedy(error, "give each a file of its own");
    }
    return check_repeats(outputs, kind, error);
}

/* Standard output belongs to the command, if there is one. */
static const char *default_text_name(const struct outputs *outputs) {
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++)
        if (outputs->to[kind] && spool_destination(outputs->to[kind])->standard == stdout)
            return "/dev/stderr";
    return has_command(outputs) ? "/dev/stderr" : "-";
}

struct outputs *outputs_create(const struct options *options, struct error *error) {
    struct outputs *outputs = xcalloc(1, sizeof *outputs);
    outputs->options = options;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!options->files[kind] || add_output(outputs, kind, error)) continue;
        outputs_destroy(outputs);
        return NULL;
    }
    if (options->files[FILE_TEXT] || options->quiet) return outputs;
    open_spool(outputs, FILE_TEXT, destination_create(default_text_name(outputs), error));
    /* A closed stderr is no reason to refuse the command: it only gets no report. */
    if (outputs->to[FILE_TEXT] || has_command(outputs)) return outputs;
    outputs_destroy(outputs);
    return NULL;
}

void outputs_destroy(struct outputs *outputs) {
    if (!outputs) return;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) spool_destroy(outputs->to[kind]);
    free(outputs);
}

bool outputs_next_repeat(struct outputs *outputs, enum file_kind kind, size_t repeat,
                         struct error *error) {
    spool_destroy(outputs->to[kind]);
    outputs->to[kind] = NULL;
    return open_spool(outputs, kind, create_named(outputs, kind, repeat, error));
}

void outputs_give_up(struct outputs *outputs, enum file_kind kind) {
    spool_destroy(outputs->to[kind]);
    outputs->to[kind] = NULL;
    outputs->text_failed |= kind == FILE_TEXT;
}

struct screen outputs_screen(const struct outputs *outputs) {
    FILE *standard = spool_destination(outputs->to[FILE_TEXT])->standard;
    return standard ? screen_of(standard) : (struct screen){.utf8 = screen_of(stderr).utf8};
}
