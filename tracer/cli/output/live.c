#include "tracer/cli/output/live.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/formats.h"
#include "report/labels/label.h"
#include "report/table/cell.h"
#include "report/text/text_writer.h"
#include "tracer/cli/output/spool.h"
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

/* The command may be half-way through a line, so ours goes in above it: make room below, save the
 * cursor, insert a line and fill it, then put the cursor back on the line that moved down. */
#define OPEN_LINE_ABOVE "\033D\033[A\0337\033[L\r\033[0m"
#define RETURN_BELOW "\0338\033[B"

enum { SHORTEST_LABEL = 10 };

bool progress_possible(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

/* An editor or a pager clears ICANON or ECHO, and a shell changes the foreground process group. */
static bool terminal_is_free(void) {
    struct termios mode;
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &mode) == 0 &&
           (mode.c_lflag & ICANON) && (mode.c_lflag & ECHO);
}

/* The hit rates so far, the last level's first, and as many as have room. The caller frees it. */
static char *figures_so_far(const struct run *run, size_t room) {
    static const char *const keys[] = {"llc-hit", "l2-hit", "l1d-hit"};
    struct metrics *metrics = metrics_create(run);
    struct count *tally = tally_create(metrics);
    tally_add_counts(metrics, tally, run->totals);
    char *text = xstrdup("");
    for (size_t i = 0; i < LENGTH(keys); i++) {
        const struct metric *metric = metrics_find(metrics, keys[i]);
        if (!metric) continue;
        struct value value = metric_value(metric, tally);
        if (isnan(value.number) || value.few) continue;
        char *longer =
            xasprintf("  %s %s%s", metric->heading, cell_of_metric(metric, value).text, text);
        bool fits = strlen(longer) <= room;
        free(fits ? text : longer);
        if (fits) text = longer;
    }
    free(tally);
    metrics_destroy(metrics);
    return text;
}

void progress_show(const struct run *run) {
    const struct process *newest = NULL;
    size_t running = 0;
    for (size_t i = 0; i < run->process_count; i++) {
        if (!(run->processes[i]->flags & PROCESS_RUNNING)) continue;
        newest = run->processes[i];
        running++;
    }
    struct spool *spool = spool_of_stderr();
    /* While output is stopped, as by Ctrl-S, a queued line would only grow stale. */
    if (!newest || !spool || !spool_is_idle(spool) || !terminal_is_free()) return;

    char head[128];
    struct screen screen = screen_of(stderr);
    size_t used = (size_t)snprintf(
        head, sizeof head, "papitree: %llu s simulating, %zu done, %zu running: ",
        (unsigned long long)run->elapsed_ns / 1000000000, run->process_count - running, running);
    if (used + SHORTEST_LABEL >= screen.width) return;
    size_t room = screen.width - used - 1;
    char *figures = figures_so_far(run, room - SHORTEST_LABEL);
    char *label = label_short(newest->args, room - strlen(figures),
                              screen.utf8 ? CHARSET_UTF8 : CHARSET_ASCII);
    char *line = xasprintf(OPEN_LINE_ABOVE "%s%s%s" RETURN_BELOW, head, label, figures);
    spool_offer(spool, line);
    free(line);
    free(label);
    free(figures);
}
