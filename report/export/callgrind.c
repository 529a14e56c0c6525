/* The Callgrind format, version 1, as one part: callgrind_annotate reads no more. Each process is a
 * made-up function that calls its outermost frames, so the callers lead back to it. */
#include "report/formats.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/labels/distinct_labels.h"

enum { PROCESS_LABEL_WIDTH = 60 };

/* Each kind of name has its own numbers. */
enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct writer {
    FILE *out;
    json_t *numbers[NAME_KINDS]; /* from each name that has been written to its number */
};

/* Events in `frame` itself, or in its calls of `callee`. Both are indexes of frames. */
struct cost {
    size_t frame, callee;
    uint64_t weight, samples;
};

#define OWN_COST SIZE_MAX

/* "fn=(7) name" the first time, and "fn=(7)" after. A name may then itself start like "(7)". */
static void put_name(struct writer *writer, const char *key, enum name_kind kind,
                     const char *name) {
    if (!name || !name[strspn(name, " ")]) name = "???";
    json_t *numbers = writer->numbers[kind], *known = json_object_get(numbers, name);
    json_int_t number =
        known ? json_integer_value(known) : (json_int_t)json_object_size(numbers) + 1;
    char *label = known ? NULL : label_escape(name, CHARSET_UTF8);
    fprintf(writer->out, "%s=(%lld)%s%s\n", key, (long long)number, known ? "" : " ",
            known ? "" : label);
    if (!known) json_object_set_new_nocheck(numbers, name, json_integer(number));
    free(label);
}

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

static int line_of(const struct frame *frame) {
    return frame->file && frame->line > 0 ? frame->line : 0;
}

/* A reader takes "calls=0" for no call at all. */
static void put_call(struct writer *writer, const struct frame *callee, uint64_t samples) {
    put_name(writer, "cob", NAME_OBJECT, callee->object);
    put_name(writer, "cfi", NAME_FILE, callee->file);
    put_name(writer, "cfn", NAME_FUNCTION, callee->function);
    fprintf(writer->out, "calls=%" PRIu64 " %d\n", samples ? samples : 1, line_of(callee));
}

static void put_profile(struct writer *writer, const struct profile *profile,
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
            fputc('\n', writer->out);
            put_name(writer, "ob", NAME_OBJECT, frame->object);
            put_name(writer, "fl", NAME_FILE, frame->file);
            put_name(writer, "fn", NAME_FUNCTION, frame->function);
            /* callgrind_annotate fails on a source file that has calls but no cost line. */
            fprintf(writer->out, "%d 0\n", line_of(frame));
            current = cost->frame;
        }
        if (cost->callee != OWN_COST)
            put_call(writer, &profile->frames[cost->callee], cost->samples);
        fprintf(writer->out, "%d %" PRIu64 "\n", line_of(frame), cost->weight);
    }
    free(costs);
}

/* The grammar allows only letters and digits, so l1d-misses becomes L1dMisses. */
static void put_event_name(FILE *out, const char *event) {
    if (!isalpha((unsigned char)*event)) fputs("Event", out);
    for (const char *at = event; *at; at++) {
        bool starts_word = at == event || !isalnum((unsigned char)at[-1]);
        if (isalnum((unsigned char)*at))
            fputc(starts_word ? toupper((unsigned char)*at) : *at, out);
    }
}

static void put_header(FILE *out, const struct run *run, struct profile_totals totals) {
    const char *event = run->sampled_event ? run->sampled_event : "events";
    char *command = label_full(run->command, CHARSET_UTF8),
         *name = label_escape(event, CHARSET_UTF8);
    fprintf(out, "# callgrind format\nversion: 1\ncreator: papitree\ncmd: %s\n", command);
    fprintf(out, "desc: Costs: %s%s, estimated from %" PRIu64 " samples\n",
            run_is_simulated(run) ? "simulated " : "", name, totals.samples);
    if (totals.lost_samples)
        fprintf(out, "desc: Lost: %" PRIu64 " more samples\n", totals.lost_samples);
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
    fputs("desc: Calls: not counted; each number of calls is a number of samples\n", out);
    fputs("positions: line\nevent: ", out);
    put_event_name(out, event);
    fprintf(out, " : %s\nevents: ", name);
    put_event_name(out, event);
    fprintf(out, "\nsummary: %" PRIu64 "\n", totals.weight);
    free(command);
    free(name);
}

void callgrind_write(FILE *out, const struct run *run) {
    struct writer writer = {out, {json_object(), json_object(), json_object()}};
    struct profile_totals totals = profile_totals(run);
    char **labels = distinct_labels_of_run(run, PROCESS_LABEL_WIDTH, CHARSET_UTF8);
    put_header(out, run, totals);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        if (!process->profile) continue;
        char *name = xasprintf("process %s (%d)", labels[id], process->pid);
        put_profile(&writer, process->profile, &(struct frame){.function = name});
        free(name);
    }
    fprintf(out, "\ntotals: %" PRIu64 "\n", totals.weight);
    distinct_labels_free(labels, run->process_count);
    for (size_t kind = 0; kind < NAME_KINDS; kind++) json_decref(writer.numbers[kind]);
}
