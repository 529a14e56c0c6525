#include "report/text/text_caches.h"

#include <math.h>
#include <stdlib.h>

#include "report/caches/caches.h"
#include "report/labels/distinct_labels.h"
#include "report/text/text_parts.h"

/* The curve has a character for each doubling of the size, and the heading a label for five. */
#define SCALE "64K  2M   64M 1G"
#define NUMBERS "%7s  %11s  %7s  "
enum { DOUBLINGS = 14, NUMBERS_WIDTH = 49, MOST_CURVES = 5, SHORTEST_LABEL = 12, HEIGHTS = 9 };

static const double least_share = 0.05; /* of the first curve's misses */

static const char *const bars[][HEIGHTS] = {
    [CHARSET_ASCII] = {"_", ".", ":", "-", "=", "+", "*", "%", "#"},
    [CHARSET_UTF8] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
};

static uint64_t most_misses(const struct process *process) {
    return process->curve_count ? process->curve->missed.misses : 0;
}

/* The process that follows `last` by its misses, or the first if that is NULL. */
static const struct process *next_leader(const struct run *run, const struct process *last) {
    const struct process *next = NULL;
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        uint64_t misses = most_misses(process);
        bool follows =
            !last || misses < most_misses(last) || (misses == most_misses(last) && id > last->id);
        if (follows && misses > (next ? most_misses(next) : 0)) next = process;
    }
    return next;
}

static void put_curve(const struct text_writer *writer, const struct process *process) {
    const double nothing = 0.01;
    double most = (double)most_misses(process);
    char pid[16];
    snprintf(pid, sizeof pid, "%d", process->pid);
    fprintf(writer->out, NUMBERS, pid, quantity_bytes((double)process->working_set_bytes).text,
            quantity_count(most).text);
    for (int i = 0; i <= DOUBLINGS; i++) {
        double share = fmin(1, curve_at(process, ldexp(REUSE_LEAST_SIZE, i)).misses / most);
        fputs(bars[writer->charset][share < nothing ? 0 : (int)ceil(share * (HEIGHTS - 1))],
              writer->out);
    }
    size_t width =
        writer->view->full_args ? LABEL_WHOLE : text_room(writer, NUMBERS_WIDTH, SHORTEST_LABEL);
    char *label = distinct_label_of(writer->summary->first, process->id, width, writer->charset);
    fprintf(writer->out, "   %s\n", label);
    free(label);
}

static void put_curves(struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    const struct process *first = next_leader(run, NULL), *process = first;
    if (!first) return;
    char heading[80];
    snprintf(heading, sizeof heading, NUMBERS SCALE "  MISS CURVE", "PID", "WORKING SET", "MISSES");
    fputc('\n', writer->out);
    text_writer_put(writer, STYLE_BOLD, heading);
    fputc('\n', writer->out);
    for (int i = 0; i < MOST_CURVES && process; i++, process = next_leader(run, process))
        if ((double)most_misses(process) >= least_share * (double)most_misses(first))
            put_curve(writer, process);
    writer->in_paragraph = false;
    text_writer_note(writer, STYLE_PLAIN,
                     "A curve shows the MISSES of a 64 KiB cache falling as its size doubles.");
}

void text_caches(struct text_writer *writer) {
    if (writer->view->working_set) put_curves(writer);
    char **sentences = caches_findings(writer->summary->first, writer->view->contention);
    for (char **sentence = sentences; *sentence; sentence++) {
        text_writer_note(writer, STYLE_PLAIN, "%s", *sentence);
        free(*sentence);
    }
    free(sentences);
}
