#include "tracer/cli/output/live.h"

#include <stdlib.h>

#include "base/memory.h"
#include "report/text/text.h"
#include "report/text/text_writer.h"
#include "tracer/cli/say.h"

/* Closes an open_memstream, and offers and frees its text. */
static bool offer(struct spool *spool, FILE *stream, char **text) {
    bool kept = fclose(stream) == 0 && spool_offer(spool, *text);
    free(*text);
    return kept;
}

static bool offer_interval(const struct live *live, const struct run *run) {
    const struct outputs *outputs = live->outputs;
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) return false;
    struct screen screen = outputs_screen(outputs);
    if (live->gap)
        fprintf(stream, "papitree: %zu interval%s dropped here\n", live->gap,
                text_writer_plural(live->gap, "s"));
    text_write_interval(stream, run, run->interval_count - 1, &outputs->options->view, &screen);
    return offer(outputs->to[FILE_TEXT], stream, &text);
}

void live_interval(struct live *live, const struct run *run) {
    struct error error;
    if (!live->outputs->to[FILE_TEXT]) return;
    if (!spool_check(live->outputs->to[FILE_TEXT], &error)) {
        outputs_give_up(live->outputs, FILE_TEXT);
        say_while_tracing(error.cause);
    } else if (offer_interval(live, run)) {
        live->gap = 0;
    } else {
        live->gap++;
        live->dropped_intervals++;
    }
}

void live_snapshot(struct live *live, const struct run *run) {
    struct spool *spool = spool_of_stderr();
    char *text = NULL;
    size_t size;
    FILE *stream = spool ? open_memstream(&text, &size) : NULL;
    if (stream) {
        struct screen screen = screen_of(stderr);
        fputc('\n', stream);
        text_write(stream, (struct run *const[]){(struct run *)run}, 1,
                   &live->outputs->options->view, &screen);
    }
    if (!stream || !offer(spool, stream, &text)) live->dropped_snapshots++;
}

static void say_dropped(size_t count, const char *noun, const char *ending) {
    if (count == 0) return;
    char *line = xasprintf("dropped %zu %s%s while %d MiB of output was waiting to be written%s",
                           count, noun, text_writer_plural(count, "s"), SPOOL_LIMIT_MIB, ending);
    say(line);
    free(line);
}

void live_say_dropped(const struct live *live) {
    say_dropped(live->dropped_intervals, "interval", "; the totals and --json are whole");
    say_dropped(live->dropped_snapshots, "snapshot", "");
}
