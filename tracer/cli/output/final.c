#include "tracer/cli/output/outputs.h"

#include <errno.h>

#include "report/compare/findings.h"
#include "report/formats.h"
#include "tracer/cli/say.h"

static bool finish(struct outputs *outputs, enum file_kind kind) {
    struct error error;
    if (spool_finish(outputs->to[kind], &error)) return true;
    outputs_give_up(outputs, kind);
    /* As with `--load run.json | head`. */
    if (kind == FILE_TEXT && error.code == EPIPE && outputs->options->mode != MODE_RUN)
        outputs->text_failed = false;
    else
        say_error(&error);
    return false;
}

static FILE *begin(struct outputs *outputs, enum file_kind kind) {
    if (!outputs->to[kind]) return NULL;
    FILE *stream = spool_stream(outputs->to[kind]);
    if (!stream) finish(outputs, kind);
    return stream;
}

void final_intervals(struct outputs *outputs, const struct run *run) {
    FILE *stream = begin(outputs, FILE_TEXT);
    if (!stream) return;
    struct screen screen = outputs_screen(outputs);
    for (size_t i = 0; i < run->interval_count; i++)
        text_write_interval(stream, run, i, &outputs->options->view, &screen);
}

static bool save(struct outputs *outputs, enum file_kind kind, const struct run *run,
                 size_t repeat) {
    struct error error;
    if (repeat > 1 && file_name_has_repeat(outputs->options->files[kind]) &&
        !outputs_next_repeat(outputs, kind, repeat, &error))
        say_error(&error);
    FILE *stream = begin(outputs, kind);
    if (!stream) return false;
    formats[kind].write_run(stream, run);
    return finish(outputs, kind);
}

bool final_save(struct outputs *outputs, const struct run *run, size_t repeat) {
    bool saved = true;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++)
        if (formats[kind].write_run && outputs->options->files[kind])
            saved &= save(outputs, kind, run, repeat);
    return saved;
}

bool final_report(struct outputs *outputs, struct run *const *runs, size_t count) {
    const struct options *options = outputs->options;
    FILE *stream = begin(outputs, FILE_TEXT);
    if (stream) {
        struct screen screen = outputs_screen(outputs);
        bool follows_command = options->mode == MODE_RUN && !options->files[FILE_TEXT];
        bool follows_intervals = runs[count - 1]->interval_count && !options->view.no_intervals;
        if (follows_command || follows_intervals) fputc('\n', stream);
        text_write(stream, runs, count, &options->view, &screen);
        finish(outputs, FILE_TEXT);
    }
    bool written = !outputs->text_failed;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!formats[kind].write_summary || !options->files[kind]) continue;
        stream = begin(outputs, kind);
        if (stream) formats[kind].write_summary(stream, runs, count, &options->view);
        written &= stream && finish(outputs, kind);
    }
    return written;
}

bool final_comparison(struct outputs *outputs, const struct findings *findings) {
    const struct options *options = outputs->options;
    FILE *stream = begin(outputs, FILE_TEXT);
    if (stream) {
        struct screen screen = outputs_screen(outputs);
        compare_write_text(stream, findings, &options->view, &screen);
        finish(outputs, FILE_TEXT);
    }
    bool written = !outputs->text_failed;
    for (enum file_kind kind = 0; kind < FILE_KINDS; kind++) {
        if (!formats[kind].write_comparison || !options->files[kind]) continue;
        stream = begin(outputs, kind);
        if (stream) formats[kind].write_comparison(stream, findings, &options->view);
        written &= stream && finish(outputs, kind);
    }
    return written;
}
