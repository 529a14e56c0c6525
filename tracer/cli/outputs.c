#include "tracer/cli/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "report/compare/compare_text.h"
#include "report/formats.h"
#include "report/text/text.h"
#include "tracer/cli/outputs_file.h"
#include "tracer/cli/outputs_name.h"
#include "tracer/cli/say.h"

static const struct {
    const char *option;
    void (*write)(FILE *, const struct run *);
} formats[FILE_KINDS] = {
    [FILE_TEXT] = {"-o", NULL},
    [FILE_JSON] = {"--json", json_write},
    [FILE_CSV] = {"--csv", csv_write},
    [FILE_HTML] = {"--html", html_write},
    [FILE_TRACE] = {"--trace", trace_write},
    [FILE_FOLDED] = {"--folded", folded_write},
};

struct outputs {
    const struct options *options;
    struct destination *to[FILE_KINDS]; /* NULL if not wanted, and once it has failed */
    bool text_failed;
};

static bool has_command(const struct outputs *outputs) {
    return outputs->options->mode == MODE_RUN;
}

/* A slip of the shell's completion must not cost a saved run. */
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
    char *name = outputs_name(outputs->options->files[kind], repeat, error);
    struct destination *destination =
        name && spares_inputs(outputs, name, error) ? destination_create(name, error) : NULL;
    free(name);
    return destination;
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
    if (kind == FILE_TEXT) {
        if (!outputs_name_has_repeat(pattern)) return true;
        error_set(error, EINVAL, "-o %.300s: one report covers all %zu runs", pattern, repeats);
        return error_remedy(error, "leave %%n out of its name");
    }
    if (outputs_name_has_repeat(pattern)) return check_later_names(outputs, kind, error);
    if (!destination_is_file(outputs->to[kind])) return true;
    error_set(error, EINVAL, "%s %.300s: each of the %zu runs would replace the one before",
              formats[kind].option, pattern, repeats);
    return error_remedy(error, "put %%n in the name, as in %s run-%%n.%s", formats[kind].option,
                        formats[kind].option + 2);
}

static bool add_output(struct outputs *outputs, enum file_kind kind, struct error *error) {
    const char *pattern = outputs->options->files[kind];
    outputs->to[kind] = create_named(outputs, kind, 1, error);
    if (!outputs->to[kind]) return false;
    for (enum file_kind other = 0; other < kind; other++) {
        if (!outputs->to[other] || !destination_collides(outputs->to[other], outputs->to[kind]))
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
        if (outputs->to[kind] && destination_standard_stream(outputs->to[kind]) == stdout)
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
    outputs->to[FILE_TEXT] = destination_create(default_text_name(outputs), error);
    /* A closed stderr is no reason to refuse the command: it only gets no report. */
    if (outputs->to[FILE_TEXT] || has_command(outputs)) return outputs;
    outputs_destroy(outputs);
    return NULL;
}

void outputs_destroy(struct outputs *outputs) {
    if (!outputs) return;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) destination_destroy(outputs->to[kind]);
    free(outputs);
}

bool outputs_check_view(const struct outputs *outputs, const struct run *shape,
                        struct error *error) {
    return view_check(shape, &outputs->options->view, error);
}

static void give_up(struct outputs *outputs, enum file_kind kind, const struct error *error) {
    destination_destroy(outputs->to[kind]);
    outputs->to[kind] = NULL;
    /* As with `--load run.json | head`. */
    bool read_enough = kind == FILE_TEXT && error->code == EPIPE && !has_command(outputs);
    if (read_enough) return;
    say_error(error);
    outputs->text_failed |= kind == FILE_TEXT;
}

static FILE *begin(struct outputs *outputs, enum file_kind kind) {
    struct error error;
    if (!outputs->to[kind]) return NULL;
    FILE *stream = destination_open(outputs->to[kind], &error);
    if (!stream) give_up(outputs, kind, &error);
    return stream;
}

static bool commit(struct outputs *outputs, enum file_kind kind) {
    struct error error;
    if (destination_commit(outputs->to[kind], &error)) return true;
    give_up(outputs, kind, &error);
    return false;
}

static struct screen text_screen(const struct outputs *outputs) {
    FILE *standard = destination_standard_stream(outputs->to[FILE_TEXT]);
    return standard ? screen_of(standard) : (struct screen){.utf8 = screen_of(stderr).utf8};
}

void outputs_past_interval(struct outputs *outputs, const struct run *run, size_t index) {
    FILE *stream = begin(outputs, FILE_TEXT);
    if (!stream) return;
    struct screen screen = text_screen(outputs);
    text_write_interval(stream, run, index, &outputs->options->view, &screen);
    if (has_command(outputs)) commit(outputs, FILE_TEXT);
}

void outputs_interval(struct outputs *outputs, const struct run *run) {
    outputs_past_interval(outputs, run, run->interval_count - 1);
}

void outputs_snapshot(struct outputs *outputs, const struct run *run) {
    struct error error;
    struct destination *terminal = destination_create("/dev/stderr", &error);
    FILE *stream = terminal ? destination_open(terminal, &error) : NULL;
    if (stream) {
        struct screen screen = screen_of(stderr);
        fputc('\n', stream);
        text_write(stream, (struct run *const[]){(struct run *)run}, 1, &outputs->options->view,
                   &screen);
    }
    destination_destroy(terminal);
}

static bool save(struct outputs *outputs, enum file_kind kind, const struct run *run,
                 size_t repeat) {
    if (repeat > 1 && outputs_name_has_repeat(outputs->options->files[kind])) {
        struct error error;
        destination_destroy(outputs->to[kind]);
        outputs->to[kind] = create_named(outputs, kind, repeat, &error);
        if (!outputs->to[kind]) say_error(&error);
    }
    FILE *stream = begin(outputs, kind);
    if (!stream) return false;
    formats[kind].write(stream, run);
    return commit(outputs, kind);
}

bool outputs_save(struct outputs *outputs, const struct run *run, size_t repeat) {
    bool saved = true;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++)
        if (formats[kind].write && outputs->options->files[kind])
            saved &= save(outputs, kind, run, repeat);
    return saved;
}

bool outputs_report(struct outputs *outputs, struct run *const *runs, size_t count) {
    FILE *stream = begin(outputs, FILE_TEXT);
    if (stream) {
        struct screen screen = text_screen(outputs);
        bool follows_command = has_command(outputs) && !outputs->options->files[FILE_TEXT];
        if (follows_command || runs[count - 1]->interval_count) fputc('\n', stream);
        text_write(stream, runs, count, &outputs->options->view, &screen);
        commit(outputs, FILE_TEXT);
    }
    return !outputs->text_failed;
}

bool outputs_comparison(struct outputs *outputs, const struct comparison *comparison,
                        const struct gates *gates) {
    FILE *stream = begin(outputs, FILE_TEXT);
    if (stream) {
        struct screen screen = text_screen(outputs);
        compare_write(stream, comparison, gates, &outputs->options->view, &screen);
        commit(outputs, FILE_TEXT);
    }
    return !outputs->text_failed;
}
