#include "tracer/cli/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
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

static struct destination *create_named(const char *pattern, size_t repeat, struct error *error) {
    char *name = outputs_name(pattern, repeat, error);
    struct destination *destination = name ? destination_create(name, error) : NULL;
    free(name);
    return destination;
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
    if (outputs_name_has_repeat(pattern)) {
        struct destination *last = create_named(pattern, repeats, error);
        bool writable = last != NULL;
        destination_destroy(last);
        return writable;
    }
    if (!destination_is_file(outputs->to[kind])) return true;
    error_set(error, EINVAL, "%s %.300s: each of the %zu runs would replace the one before",
              formats[kind].option, pattern, repeats);
    return error_remedy(error, "put %%n in the name, as in %s run-%%n.%s", formats[kind].option,
                        formats[kind].option + 2);
}

static bool add_output(struct outputs *outputs, enum file_kind kind, struct error *error) {
    const char *pattern = outputs->options->files[kind];
    if (!*pattern) return error_set(error, EINVAL, "%s needs a file name", formats[kind].option);
    outputs->to[kind] = create_named(pattern, 1, error);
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

/* Standard output belongs to the command; with --load there is none. */
static const char *default_text_name(const struct outputs *outputs) {
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++)
        if (outputs->to[kind] && destination_standard_stream(outputs->to[kind]) == stdout)
            return "/dev/stderr";
    return outputs->options->mode == MODE_LOAD ? "-" : "/dev/stderr";
}

struct outputs *outputs_create(const struct options *options, struct error *error) {
    struct outputs *outputs = xcalloc(1, sizeof *outputs);
    outputs->options = options;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!options->files[kind] || add_output(outputs, kind, error)) continue;
        outputs_destroy(outputs);
        return NULL;
    }
    /* A closed stderr is no reason to refuse the command: it only gets no report. */
    if (!options->files[FILE_TEXT] && !options->quiet)
        outputs->to[FILE_TEXT] = destination_create(default_text_name(outputs), &(struct error){0});
    return outputs;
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
    say_error(error);
    destination_destroy(outputs->to[kind]);
    outputs->to[kind] = NULL;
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
    if (outputs->options->mode != MODE_LOAD) commit(outputs, FILE_TEXT);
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
    const char *pattern = outputs->options->files[kind];
    if (repeat > 1 && outputs_name_has_repeat(pattern)) {
        struct error error;
        destination_destroy(outputs->to[kind]);
        outputs->to[kind] = create_named(pattern, repeat, &error);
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
    if (!stream) return !outputs->text_failed;
    struct screen screen = text_screen(outputs);
    bool follows_command =
        outputs->options->mode != MODE_LOAD && !outputs->options->files[FILE_TEXT];
    if (follows_command || runs[count - 1]->interval_count) fputc('\n', stream);
    text_write(stream, runs, count, &outputs->options->view, &screen);
    return commit(outputs, FILE_TEXT);
}
