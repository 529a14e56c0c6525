/* The Callgrind format, version 1, as one part: callgrind_annotate reads no more. Each process is a
 * made-up function that calls its outermost frames, so the callers lead back to it. */
#include "report/formats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/export/callgrind_counted.h"
#include "report/figures/function_list.h"
#include "report/labels/distinct_labels.h"

enum { PROCESS_LABEL_WIDTH = 60 };

/* Events in `frame` itself, or in its calls of `callee`. Both are indexes of frames. */
struct cost {
    size_t frame, callee;
    uint64_t weight, samples;
};

#define OWN_COST SIZE_MAX

static int compare_texts(const char *a, const char *b) {
    return a == b ? 0 : strcmp(a ? a : "", b ? b : "");
}

static int by_function(const void *left, const void *right) {
    const struct frame *a = *(const struct frame *const *)left,
                       *b = *(const struct frame *const *)right;
    int order = compare_texts(a->function, b->function);
    if (!order) order = compare_texts(a->file, b->file);
    return order ? order : compare_texts(a->object, b->object);
}

/* By frame: a number below frame_count that the frames of one function share. */
static size_t *number_functions(const struct profile *profile) {
    const struct frame **sorted = xcalloc(profile->frame_count, sizeof *sorted);
    size_t *numbers = xcalloc(profile->frame_count, sizeof *numbers);
    for (size_t i = 0; i < profile->frame_count; i++) sorted[i] = &profile->frames[i];
    qsort(sorted, profile->frame_count, sizeof *sorted, by_function);
    for (size_t i = 0, number = 0; i < profile->frame_count; i++) {
        number += i > 0 && by_function(&sorted[i - 1], &sorted[i]) != 0;
        numbers[sorted[i] - profile->frames] = number;
    }
    free(sorted);
    return numbers;
}

static int by_frames(const void *left, const void *right) {
    const struct cost *a = left, *b = right;
    if (a->frame != b->frame) return a->frame < b->frame ? -1 : 1;
    return (a->callee > b->callee) - (a->callee < b->callee);
}

/* The process is frame number frame_count. Readers take the sum of the calls to a function as its
 * inclusive cost, so a recursive call has none: the outermost call already has it. */
static struct cost *list_costs(const struct profile *profile, size_t *count) {
    struct cost *costs = NULL;
    size_t *functions = number_functions(profile);
    const struct stack **last_seen_in = xcalloc(profile->frame_count, sizeof *last_seen_in);
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        size_t caller = profile->frame_count;
        for (size_t depth = stack->depth; depth-- > 0; caller = stack->frames[depth]) {
            const struct stack **seen = &last_seen_in[functions[stack->frames[depth]]];
            *APPEND(costs, *count) = (struct cost){
                caller, stack->frames[depth], *seen == stack ? 0 : stack->weight, stack->samples};
            *seen = stack;
        }
        *APPEND(costs, *count) = (struct cost){caller, OWN_COST, stack->weight, stack->samples};
    }
    if (costs) qsort(costs, *count, sizeof *costs, by_frames);
    free(last_seen_in);
    free(functions);
    return costs;
}

static void put_profile(struct callgrind_out *writer, const struct profile *profile,
                        const struct frame *process) {
    size_t count = 0, current = SIZE_MAX;
    struct cost *costs = list_costs(profile, &count);
    for (struct cost *cost = costs; count > 0; cost++, count--) {
        if (count > 1 && by_frames(cost, cost + 1) == 0) {
            cost[1].weight += cost->weight;
            cost[1].samples += cost->samples;
            continue;
        }
        const struct frame *frame =
            cost->frame == profile->frame_count ? process : &profile->frames[cost->frame];
        if (cost->frame != current) {
            callgrind_put_function(writer, frame);
            current = cost->frame;
        }
        if (cost->callee != OWN_COST)
            callgrind_put_call(writer, &profile->frames[cost->callee], cost->samples);
        fprintf(writer->out, "%d %" PRIu64 "\n", callgrind_line(frame), cost->weight);
    }
    free(costs);
}

static void put_header(FILE *out, const struct run *run) {
    char *command = label_full(run->command, CHARSET_UTF8);
    fprintf(out, "# callgrind format\nversion: 1\ncreator: papitree\ncmd: %s\n", command);
    for (size_t i = 0; i < run->event_count; i++) {
        if (!count_known(run->totals[i])) continue;
        char *counted = label_escape(run->events[i].name, CHARSET_UTF8);
        fprintf(out, "desc: Total: %s%" PRIu64 " %s\n",
                run->totals[i].state == COUNT_PARTIAL     ? "at least "
                : run->totals[i].state == COUNT_ESTIMATED ? "about "
                                                          : "",
                run->totals[i].value, counted);
        free(counted);
    }
    free(command);
}

static void put_sampled_header(FILE *out, const struct run *run) {
    struct profile_totals totals = profile_totals(run);
    const char *event = run->sampled_event ? run->sampled_event : "events";
    char *name = label_escape(event, CHARSET_UTF8);
    fprintf(out, "desc: Costs: %s%s, estimated from %" PRIu64 " samples\n",
            run_is_simulated(run) ? "simulated " : "", name, totals.samples);
    if (totals.lost_samples)
        fprintf(out, "desc: Lost: %" PRIu64 " more samples\n", totals.lost_samples);
    fputs("desc: Calls: not counted; each number of calls is a number of samples\n", out);
    fputs("positions: line\n", out);
    callgrind_describe_event(out, event);
    fputs("events: ", out);
    callgrind_put_event(out, event);
    free(name);
}

static void put_counted_header(FILE *out, const struct run *run,
                               const struct callgrind_events *events) {
    char *name = label_escape(run->sampled_event ? run->sampled_event : "none", CHARSET_UTF8);
    fputs("desc: Costs: simulated, and counted for each function and each caller\n", out);
    fprintf(out, "desc: Lines: %s by samples; all else is at a function's first line\n", name);
    fputs("positions: line\n", out);
    for (size_t i = 0; i < events->count; i++)
        callgrind_describe_event(out, run->events[events->indexes[i]].name);
    fputs("events:", out);
    for (size_t i = 0; i < events->count; i++) {
        fputc(' ', out);
        callgrind_put_event(out, run->events[events->indexes[i]].name);
    }
    free(name);
}

/* A run without counted functions has no `events`. */
static void put_sums(FILE *out, const char *key, const struct run *run,
                     const struct callgrind_events *events) {
    fprintf(out, "\n%s:", key);
    if (!events->count) fprintf(out, " %" PRIu64, profile_totals(run).weight);
    for (size_t i = 0; i < events->count; i++)
        fprintf(out, " %" PRIu64, functions_sum(process_set_of_run(run), events->indexes[i]));
    fputc('\n', out);
}

void callgrind_write(FILE *out, const struct run *run) {
    struct callgrind_out writer = callgrind_out_create(out);
    bool counted = function_list_is_counted(run, process_set_of_run(run), COST_OWN);
    struct callgrind_events events =
        counted ? callgrind_events_of(run) : (struct callgrind_events){0};
    char **labels = distinct_labels_of_run(run, PROCESS_LABEL_WIDTH, CHARSET_UTF8);
    put_header(out, run);
    if (counted)
        put_counted_header(out, run, &events);
    else
        put_sampled_header(out, run);
    put_sums(out, "summary", run, &events);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        char *name = xasprintf("process %s (%d)", labels[id], process->pid);
        struct frame root = {.function = name};
        if (counted && process->function_count)
            callgrind_put_counted(&writer, run, &events, process, &root);
        else if (process->profile)
            put_profile(&writer, process->profile, &root);
        free(name);
    }
    put_sums(out, "totals", run, &events);
    distinct_labels_free(labels, run->process_count);
    callgrind_out_destroy(&writer);
}
