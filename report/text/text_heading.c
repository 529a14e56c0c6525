/* The lines that say what was run and how it was counted, and how any line names a command. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/ranks.h"
#include "report/text/text_parts.h"

enum { SHORTEST_TITLE = 24, MOST_WINDOWS = 3 };

struct quantity text_pid(const struct process *process) {
    struct quantity pid = {""};
    if (!ranks_is_branch(process)) snprintf(pid.text, sizeof pid.text, " (%d)", process->pid);
    return pid;
}

size_t text_room(const struct text_writer *writer, size_t taken, size_t least) {
    size_t width = writer->screen->width;
    if (!width) return TEXT_COMMAND_WIDTH;
    return width > taken + least ? width - taken : least;
}

char *text_command(const struct text_writer *writer, const struct args *args, size_t width) {
    return writer->view->full_args ? label_full(args, writer->charset)
                                   : label_short(args, width, writer->charset);
}

static bool succeeded(struct outcome outcome) {
    return outcome.kind == OUTCOME_CODE && outcome.value == 0;
}

static void put_outcome(FILE *out, const struct repeats *repeats) {
    const struct run *run = repeats->runs[0];
    size_t same = 0;
    for (size_t i = 0; i < repeats->count && succeeded(run->exit); i++) run = repeats->runs[i];
    for (size_t i = 0; i < repeats->count; i++)
        same += repeats->runs[i]->exit.kind == run->exit.kind &&
                repeats->runs[i]->exit.value == run->exit.value;
    bool running = run->process_count && run->processes[0]->flags & PROCESS_RUNNING;
    if (run->exit.kind == OUTCOME_UNKNOWN && !run->process_count) return;
    fputs(run->exit.kind == OUTCOME_UNKNOWN && running ? "still running"
                                                       : quantity_outcome(run->exit).text,
          out);
    if (same < repeats->count) fprintf(out, " in %zu", same);
    fputs(", ", out);
}

static void put_size(FILE *out, const struct repeats *repeats) {
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < repeats->count; i++) {
        size_t count = 0;
        for (size_t id = 0; id < repeats->runs[i]->process_count; id++)
            count += !ranks_is_branch(repeats->runs[i]->processes[id]);
        if (count < least) least = count;
        if (count > most) most = count;
    }
    if (most == 0) return; /* merged counts of all CPUs */
    fputs(", ", out);
    if (least < most) fprintf(out, "%zu to ", least);
    fprintf(out, "%zu process%s", most, text_writer_plural(most, "es"));
}

void text_facts(FILE *out, const struct row_figures *summary) {
    const struct repeats *repeats = summary->repeats;
    const struct run *run = summary->first;
    double elapsed_ns = 0;
    for (size_t i = 0; i < repeats->count; i++) elapsed_ns += (double)repeats->runs[i]->elapsed_ns;
    if (repeats->count > 1) fprintf(out, "mean of %zu runs, ", repeats->count);
    put_outcome(out, repeats);
    fputs(quantity_time(elapsed_ns / (double)repeats->count).text, out);
    if (run->scope != SCOPE_SYSTEM)
        put_size(out, repeats);
    else if (run->command->count)
        fputs(", everything on all CPUs", out);
}

void text_title(const struct text_writer *writer, const char *before) {
    const struct run *run = writer->summary->first;
    char facts[256] = "";
    FILE *out = fmemopen(facts, sizeof facts, "w");
    if (!out) return;
    text_facts(out, writer->summary);
    fclose(out);

    size_t taken = strlen(before) + strlen(": ") + strlen(facts);
    size_t room =
        writer->screen->width ? text_room(writer, taken, SHORTEST_TITLE) : 2 * TEXT_COMMAND_WIDTH;
    bool nameless = run->scope == SCOPE_SYSTEM && !run->command->count;
    char *command = nameless ? xstrdup("All CPUs") : text_command(writer, run->command, room);
    fputs(before, writer->out);
    text_writer_put(writer, STYLE_BOLD, command);
    fprintf(writer->out, ": %s\n", facts);
    free(command);
}

static bool is(const char *text, const char *word) {
    return text && strcmp(text, word) == 0;
}

/* A software clock runs in both modes, whatever the domain. */
static char *mode_of(const struct row_figures *summary) {
    const char *domain = summary->first->domain ? summary->first->domain : "user";
    const struct metric *clock = NULL;
    size_t clocks = 0;
    for (const struct metric *event = summary->metrics->items; event < summary->metrics->cpu;
         event++)
        if (event->is_clock && !clocks++) clock = event;
    if (is(domain, "all") || (clock && clocks == summary->metrics->event_count))
        return xstrdup("user and kernel mode");
    if (!clock) return xasprintf("%s mode", domain);
    return xasprintf("%s mode, but both modes for %s", domain,
                     clocks == 1 ? clock->key : "the clocks");
}

/* Repeats have the same options, so the first one's windows stand for all. */
static void put_windows(const struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    if (!run->window_count)
        return text_writer_line(writer, STYLE_WARNING, "Nothing was counted: counting never began");
    char *spans = NULL;
    double total_ns = 0;
    for (size_t i = 0; i < run->window_count; i++) {
        double start_ns = (double)run->windows[i].start_ns, end_ns = (double)run->windows[i].end_ns;
        char *span =
            xasprintf("from %s to %s", quantity_time(start_ns).text, quantity_time(end_ns).text);
        if (i <= MOST_WINDOWS) words_add(&spans, ", ", i < MOST_WINDOWS ? span : "and more");
        total_ns += end_ns - start_ns;
        free(span);
    }
    if (run->window_count == 1)
        text_writer_line(writer, STYLE_WARNING, "Counted only %s", spans);
    else
        text_writer_line(writer, STYLE_WARNING, "Counted only for %s, in %zu windows: %s",
                         quantity_time(total_ns).text, run->window_count, spans);
    free(spans);
}

void text_method(const struct text_writer *writer) {
    const struct run *run = writer->summary->first;
    char *mode = mode_of(writer->summary);
    const char *source = is(run->source, "papi") ? "PAPI"
                         : run->source           ? run->source
                                                 : "an unknown source";
    if (run_is_simulated(run))
        text_writer_line(writer, STYLE_WARNING, "%s, not measured: %s%s%s",
                         run->simulated_geometry ? "Estimated from a simulation"
                         : run->fast             ? "Simulated with --fast"
                                                 : "Simulated",
                         mode, run->geometry ? ", caches " : "",
                         run->geometry ? run->geometry : "");
    else if (!run->event_count)
        text_writer_line(writer, STYLE_PLAIN, "No counters: time and memory only");
    else if (run->recipe)
        text_writer_line(writer, STYLE_PLAIN, "Counted by %s, %s (%s)", source, mode, run->recipe);
    else
        text_writer_line(writer, STYLE_PLAIN, "Counted by %s, %s", source, mode);
    free(mode);
    if (run->windowed) put_windows(writer);
}
