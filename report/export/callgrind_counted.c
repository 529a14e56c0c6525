#include "report/export/callgrind_counted.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report/figures/function_list.h"

struct callgrind_events callgrind_events_of(const struct run *run) {
    struct callgrind_events events = {.indexes = {function_list_event(run)},
                                      .count = 1,
                                      .sampled = function_list_sampled_event(run)};
    for (size_t event = 0; event < run->event_count; event++)
        if (event != events.indexes[0] && functions_are_counted(process_set_of_run(run), event))
            events.indexes[events.count++] = event;
    return events;
}

/* What is written under one function. */
struct body {
    const struct caller_sum **calls;
    size_t call_count;
    struct sampled_line {
        int number;
        uint64_t weight;
    } * lines;
    size_t line_count;
    uint64_t weight; /* of all its lines */
};

/* Inlined code counts at the line of its call, which is in the function's own file. */
static void add_lines(struct body *bodies, const struct function_sums *sums,
                      const struct profile *profile) {
    for (size_t i = 0; profile && i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        if (!stack->depth) continue;
        const uint32_t *index = stack->frames, *last = index + stack->depth - 1;
        while (index < last && profile->frames[*index].inlined) index++;
        const struct frame *frame = &profile->frames[*index];
        const struct function_sum *function = function_sums_find(sums, frame);
        if (!function || !frame->file || !function->frame->file ||
            strcmp(frame->file, function->frame->file) != 0)
            continue;
        struct body *body = &bodies[function->index];
        *APPEND(body->lines, body->line_count) =
            (struct sampled_line){callgrind_line(frame), stack->weight};
        body->weight += stack->weight;
    }
}

/* `only` is the index of the one event that has `amount`, where the others have their counts. */
static void put_costs(FILE *out, const struct callgrind_events *events, int line,
                      const struct count *counts, size_t only, uint64_t amount) {
    fprintf(out, "%d", line);
    for (size_t i = 0; i < events->count; i++) {
        size_t event = events->indexes[i];
        fprintf(out, " %" PRIu64, event == only ? amount : counts ? counts[event].value : 0);
    }
    fputc('\n', out);
}

/* The sampled event's count is divided among the lines by their samples. The other events stand at
 * the function's first line. */
static void put_own(FILE *out, const struct callgrind_events *events,
                    const struct function_sum *function, const struct body *body) {
    uint64_t whole =
        events->sampled == NO_FUNCTION_EVENT ? 0 : function->counts.own[events->sampled].value;
    uint64_t rest = whole;
    for (size_t i = 0; i < body->line_count && body->weight; i++) {
        double share = (double)body->lines[i].weight / (double)body->weight;
        uint64_t part = (uint64_t)fmin((double)whole * share, (double)rest);
        if (part > rest || i + 1 == body->line_count) part = rest;
        if (part) put_costs(out, events, body->lines[i].number, NULL, events->sampled, part);
        rest -= part;
    }
    put_costs(out, events, callgrind_line(function->frame), function->counts.own, events->sampled,
              rest);
}

static void put_calls(struct callgrind_out *writer, const struct callgrind_events *events,
                      const struct function_sum *function, const struct body *body) {
    for (size_t i = 0; i < body->call_count; i++) {
        const struct caller_sum *edge = body->calls[i];
        callgrind_put_call(writer, edge->ends.callee->frame, edge->counts.calls);
        put_costs(writer->out, events, callgrind_line(function->frame), edge->counts.total,
                  NO_FUNCTION_EVENT, 0);
    }
}

/* The process calls what nothing else did. Where callers are unknown, that is every function, each
 * with its own counts. */
static void put_root_call(struct callgrind_out *writer, const struct callgrind_events *events,
                          const struct function_sum *function) {
    struct count counts[MAX_EVENTS] = {0};
    uint64_t calls = function->counts.calls, any = 0;
    for (const struct caller_sum *edge = function->callers; edge; edge = edge->next)
        calls -= edge->counts.calls < calls ? edge->counts.calls : calls;
    for (size_t i = 0; i < events->count; i++) {
        size_t event = events->indexes[i];
        bool has_graph = function->callers || count_known(function->counts.total[event]);
        any |= counts[event].value =
            has_graph ? function_uncalled(function, event) : function->counts.own[event].value;
    }
    if (!any) return;
    callgrind_put_call(writer, function->frame, calls);
    put_costs(writer->out, events, 0, counts, NO_FUNCTION_EVENT, 0);
}

void callgrind_put_counted(struct callgrind_out *writer, const struct run *run,
                           const struct callgrind_events *events, const struct process *process,
                           const struct frame *root) {
    struct function_sums sums = function_sums_create(run);
    function_sums_add(&sums, process);
    struct body *bodies = xcalloc(HASH_COUNT(sums.table), sizeof *bodies);
    add_lines(bodies, &sums, process->profile);
    for (const struct caller_sum *edge = sums.edges; edge; edge = edge->hh.next) {
        struct body *body = &bodies[edge->ends.caller->index];
        *APPEND(body->calls, body->call_count) = edge;
    }
    callgrind_put_function(writer, root);
    for (const struct function_sum *function = sums.table; function; function = function->hh.next)
        put_root_call(writer, events, function);
    for (const struct function_sum *function = sums.table; function; function = function->hh.next) {
        struct body *body = &bodies[function->index];
        callgrind_put_function(writer, function->frame);
        put_own(writer->out, events, function, body);
        put_calls(writer, events, function, body);
        free(body->lines);
        free((void *)body->calls);
    }
    free(bodies);
    function_sums_destroy(&sums);
}
