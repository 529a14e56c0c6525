/* The record as JSON. Only one process or interval is a Jansson tree at any time. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/critical_path.h"
#include "report/formats.h"
#include "report/json/json_names.h"
#include "report/labels/label.h"
#include "report/runs/run.h"

enum { DUMP_FLAGS = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6) };

struct writer {
    FILE *out;
    const struct run *run;
    json_t *names; /* of the events */
    char *buffer;
    size_t capacity;
};

/* When malloc fails, Jansson's parser reports a syntax error, and its builders leave the value out.
 * Either would be a wrong answer, so Jansson allocates as the rest of papitree does. */
static void *allocate(size_t size) {
    return xrealloc(NULL, size, 1);
}

__attribute__((constructor)) static void set_allocator(void) {
    json_set_alloc_funcs(allocate, free);
}

static void set(json_t *object, const char *key, json_t *value) {
    json_object_set_new_nocheck(object, key, value);
}

static json_t *from_unsigned(uint64_t number) {
    return json_integer(number > INT64_MAX ? INT64_MAX : (json_int_t)number);
}

static json_t *from_measured(int64_t number) {
    return number == NOT_MEASURED ? json_null() : json_integer(number);
}

static json_t *from_text(const char *text) {
    json_t *string = text ? json_string(text) : json_null();
    if (string) return string;
    char *escaped = label_escape(text, CHARSET_UTF8);
    string = json_string(escaped);
    free(escaped);
    return string;
}

static json_t *from_argument(const char *arg) {
    json_t *value = json_string(arg);
    if (value) return value;
    size_t length = strlen(arg);
    char *hex = xcalloc(length + 1, 2);
    for (size_t i = 0; i < length; i++) sprintf(hex + 2 * i, "%02x", (unsigned char)arg[i]);
    value = json_pack("{ss}", "hex", hex);
    free(hex);
    return value;
}

static json_t *from_args(const struct args *args) {
    json_t *array = json_array();
    for (const char *arg = args_first(args); arg; arg = args_next(args, arg))
        json_array_append_new(array, from_argument(arg));
    return array;
}

static json_t *from_texts(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, from_text(texts[i]));
    return array;
}

static json_t *from_outcome(struct outcome outcome) {
    if (outcome.kind == OUTCOME_UNKNOWN) return json_null();
    return json_pack("{si}", outcome.kind == OUTCOME_CODE ? "code" : "signal", outcome.value);
}

static json_t *from_flags(unsigned flags) {
    json_t *array = json_array();
    for (size_t bit = 0; bit < flags_count; bit++)
        if (flags & 1U << bit) json_array_append_new(array, json_string(flags_named[bit].name));
    return array;
}

static json_t *from_status(struct count count) {
    json_t *status = json_pack("{ss}", "state", json_state_names[count.state]);
    if (count.state == COUNT_ESTIMATED)
        set(status, "coverage", json_real(count.coverage));
    else
        set(status, "reason", from_text(count.reason));
    if (count_error(count) > 0) {
        set(status, "error", json_real(count_error(count)));
        set(status, "bias", json_real(count.bias));
    }
    return status;
}

/* Sets `key`, and `status_key` beside it if any count is not exact. */
static void set_counts(const struct writer *writer, json_t *object, const char *key,
                       const char *status_key, const struct count *counts) {
    json_t *values = json_object(), *status = NULL;
    for (size_t i = 0; i < writer->run->event_count; i++) {
        const char *name = json_string_value(json_array_get(writer->names, i));
        struct count count = counts[i];
        set(values, name, count_known(count) ? from_unsigned(count.value) : json_null());
        if (count.state == COUNT_EMPTY || count.state == COUNT_EXACT) continue;
        if (!status) status = json_object();
        set(status, name, from_status(count));
    }
    set(object, key, values);
    if (status) set(object, status_key, status);
}

static json_t *with_counts(const struct writer *writer, json_t *object, const char *key,
                           const struct count *counts) {
    set_counts(writer, object, key, "status", counts);
    return object;
}

static json_t *numbered(const char *key, json_int_t number) {
    json_t *object = json_object();
    set(object, key, json_integer(number));
    return object;
}

static json_t *from_frame(const struct frame *frame) {
    json_t *object =
        json_pack("{so so so si}", "function", from_text(frame->function), "object",
                  from_text(frame->object), "file", from_text(frame->file), "line", frame->line);
    if (frame->inlined) set(object, "inlined", json_true());
    return object;
}

static json_t *from_frames(const struct frame *frames, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) json_array_append_new(array, from_frame(&frames[i]));
    return array;
}

static json_t *from_profile(const struct profile *profile) {
    json_t *stacks = json_array();
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        json_t *frames = json_array();
        for (size_t j = 0; j < stack->depth; j++)
            json_array_append_new(frames, json_integer(stack->frames[j]));
        json_t *object =
            json_pack("{so so so}", "frames", frames, "samples", from_unsigned(stack->samples),
                      "weight", from_unsigned(stack->weight));
        if (stack->samples > 1 && stack->weight_squares > 0)
            set(object, "weight_squares", json_real(stack->weight_squares));
        json_array_append_new(stacks, object);
    }
    return json_pack("{so so so}", "frames", from_frames(profile->frames, profile->frame_count),
                     "stacks", stacks, "lost_samples", from_unsigned(profile->lost_samples));
}

static json_t *from_execs(const struct writer *writer, const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->exec_count; i++) {
        json_t *exec = json_object();
        set(exec, "argv", from_args(process->execs[i].args));
        set(exec, "start_ns", from_unsigned(process->execs[i].start_ns));
        json_array_append_new(array, with_counts(writer, exec, "own", process->execs[i].own));
    }
    return array;
}

static json_t *from_threads(const struct writer *writer, const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->thread_count; i++) {
        json_t *thread = numbered("tid", process->threads[i].tid);
        set(thread, "name", from_text(process->threads[i].name));
        set(thread, "cpu_ns", from_measured(process->threads[i].cpu_ns));
        json_array_append_new(array, with_counts(writer, thread, "own", process->threads[i].own));
    }
    return array;
}

static json_t *from_regions(const struct writer *writer, const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->region_count; i++) {
        const struct region *region = &process->regions[i];
        json_t *object = json_pack("{so so}", "name", from_text(region->name), "calls",
                                   from_unsigned(region->calls));
        json_array_append_new(array, with_counts(writer, object, "own", region->own));
    }
    return array;
}

static json_t *from_cause(const struct cause *cause) {
    if (cause->kind == CAUSE_UNCLEAR) return json_null();
    json_t *object =
        json_pack("{ss sf}", "kind", json_cause_names[cause->kind], "share", cause->share);
    if (cause->stride_bytes) set(object, "stride_bytes", from_unsigned(cause->stride_bytes));
    size_t writers = 0;
    while (writers < LENGTH(cause->writers) && cause->writers[writers].function) writers++;
    if (writers) set(object, "writers", from_frames(cause->writers, writers));
    return object;
}

static json_t *from_uses(const struct data_object *data) {
    json_t *array = json_array();
    for (const struct data_use *use = data->uses; use < data->uses + data->use_count; use++)
        json_array_append_new(array, json_pack("{so so so so}", "frame", from_frame(&use->frame),
                                               "samples", from_unsigned(use->samples), "weight",
                                               from_unsigned(use->weight), "cause",
                                               from_cause(&use->cause)));
    return array;
}

static json_t *from_data(const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->data_count; i++) {
        const struct data_object *data = &process->data[i];
        json_t *object = json_pack("{ss}", "kind", json_data_kind_names[data->kind]);
        set(object, "name", from_text(data->name));
        set(object, "allocation", from_frames(data->allocation, data->allocation_depth));
        set(object, "bytes", from_unsigned(data->bytes));
        set(object, "blocks", from_unsigned(data->blocks));
        set(object, "samples", from_unsigned(data->samples));
        set(object, "weight", from_unsigned(data->weight));
        set(object, "line_use", data->line_use >= 0 ? json_real(data->line_use) : json_null());
        set(object, "cause", from_cause(&data->cause));
        if (data->use_count) set(object, "uses", from_uses(data));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_callers(const struct writer *writer, const struct function_counts *function) {
    json_t *array = json_array();
    for (size_t i = 0; i < function->caller_count; i++) {
        const struct function_caller *caller = &function->callers[i];
        json_t *object = numbered("function", (json_int_t)caller->function);
        set(object, "calls", from_unsigned(caller->calls));
        set_counts(writer, object, "own", "status", caller->own);
        set_counts(writer, object, "total", "total_status", caller->total);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_functions(const struct writer *writer, const struct process *process) {
    json_t *array = json_array();
    for (size_t i = 0; i < process->function_count; i++) {
        const struct function_counts *function = &process->functions[i];
        json_t *object = from_frame(&function->frame);
        set(object, "calls", from_unsigned(function->calls));
        set_counts(writer, object, "own", "status", function->own);
        set_counts(writer, object, "total", "total_status", function->total);
        if (function->caller_count) set(object, "callers", from_callers(writer, function));
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *from_working_set(const struct process *process) {
    json_t *curve = json_array();
    for (size_t i = 0; i < process->curve_count; i++) {
        const struct curve_point *point = &process->curve[i];
        json_t *object = json_object();
        set(object, "bytes", from_unsigned(point->bytes));
        set(object, "misses", from_unsigned(point->missed.misses));
        set(object, "lines", from_unsigned(point->missed.lines));
        set(object, "l2_cost", from_unsigned(point->missed.l2_cost));
        set(object, "llc_cost", from_unsigned(point->missed.llc_cost));
        json_array_append_new(curve, object);
    }
    return json_pack("{so so}", "bytes", from_unsigned(process->working_set_bytes), "curve", curve);
}

static json_t *from_beside_others(const struct writer *writer, const struct count *counts) {
    json_t *object = json_object();
    for (size_t i = 0; i < writer->run->event_count; i++) {
        const char *role = writer->run->events[i].role;
        for (const char *const *name = json_beside_others_names; role && *name; name++)
            if (strcmp(role, *name) == 0 && count_known(counts[i]))
                set(object, *name, from_unsigned(counts[i].value));
    }
    return object;
}

static json_t *from_process(const struct writer *writer, size_t id) {
    const struct process *process = writer->run->processes[id];
    json_t *object = numbered("id", (json_int_t)id);
    set(object, "parent",
        process->parent == NO_PARENT ? json_null() : from_unsigned(process->parent));
    set(object, "pid", json_integer(process->pid));
    set(object, "argv", from_args(process->args));
    if (process->joined_args) set(object, "joined_argv", from_args(process->joined_args));
    if (process->title) set(object, "title", from_text(process->title));
    set(object, "cwd", from_text(process->cwd));
    set(object, "exit", from_outcome(process->exit));
    set(object, "start_ns", from_unsigned(process->start_ns));
    set(object, "end_ns", from_unsigned(process->end_ns));
    set(object, "cpu_ns", from_measured(process->cpu_ns));
    set(object, "max_rss_kib", from_measured(process->max_rss_kib));
    if (process->simulator_cpu_ns)
        set(object, "simulator_cpu_ns", from_unsigned(process->simulator_cpu_ns));
    if (process->simulator_rss_kib)
        set(object, "simulator_rss_kib", from_unsigned(process->simulator_rss_kib));
    set(object, "flags", from_flags(process->flags));
    with_counts(writer, object, "own", process->own);
    set(object, "execs", from_execs(writer, process));
    set(object, "threads", from_threads(writer, process));
    if (process->profile) set(object, "profile", from_profile(process->profile));
    if (process->crash_depth)
        set(object, "crash", from_frames(process->crash, process->crash_depth));
    if (process->region_count) set(object, "regions", from_regions(writer, process));
    if (process->data_count) set(object, "data", from_data(process));
    if (process->function_count) set(object, "functions", from_functions(writer, process));
    if (process->curve_count) set(object, "working_set", from_working_set(process));
    if (process->pinned_cpu != NOT_MEASURED) {
        set(object, "pinned_cpu", json_integer(process->pinned_cpu));
        set(object, "turns", from_unsigned(process->turns));
    }
    if (process->beside_others)
        set(object, "beside_others", from_beside_others(writer, process->beside_others));
    return object;
}

static json_t *from_cpus(const struct writer *writer, const struct cpu_counts *cpus, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(
            array, with_counts(writer, numbered("cpu", cpus[i].cpu), "totals", cpus[i].totals));
    return array;
}

static json_t *from_interval(const struct writer *writer, size_t index) {
    const struct interval *interval = &writer->run->intervals[index];
    json_t *object = json_object(), *processes = json_array();
    set(object, "end_ns", from_unsigned(interval->end_ns));
    with_counts(writer, object, "totals", interval->totals);
    for (size_t i = 0; i < interval->process_count; i++) {
        json_t *process = numbered("id", (json_int_t)interval->processes[i].id);
        set(process, "cpu_ns", from_measured(interval->processes[i].cpu_ns));
        json_array_append_new(processes,
                              with_counts(writer, process, "own", interval->processes[i].own));
    }
    set(object, "processes", processes);
    set(object, "cpus", from_cpus(writer, interval->cpus, interval->cpu_count));
    return object;
}

static json_t *from_events(const struct run *run) {
    json_t *array = json_array();
    for (size_t i = 0; i < run->event_count; i++) {
        const struct event *event = &run->events[i];
        json_array_append_new(array, json_pack("{so so so}", "name", from_text(event->name), "role",
                                               from_text(event->role), "terms",
                                               from_texts(event->terms, event->term_count)));
    }
    return array;
}

static json_t *from_source_files(const struct run *run) {
    json_t *array = json_array();
    for (size_t i = 0; i < run->source_file_count; i++) {
        const struct source_file *file = &run->source_files[i];
        json_t *lines = json_array();
        for (size_t j = 0; j < file->line_count; j++)
            json_array_append_new(lines, json_pack("{si so}", "number", file->lines[j].number,
                                                   "text", from_text(file->lines[j].text)));
        json_array_append_new(array,
                              json_pack("{so ss so}", "path", from_text(file->path), "state",
                                        json_source_state_names[file->state], "lines", lines));
    }
    return array;
}

static json_t *from_critical_path(const struct run *run) {
    struct critical_path path = critical_path_find(run);
    json_t *array = json_array();
    for (size_t i = 0; i < path.count; i++)
        json_array_append_new(array, from_unsigned(path.steps[i].id));
    critical_path_destroy(&path);
    return array;
}

static json_t *from_windows(const struct run *run) {
    json_t *array = json_array();
    for (size_t i = 0; i < run->window_count; i++)
        json_array_append_new(array, json_pack("{so so}", "start_ns",
                                               from_unsigned(run->windows[i].start_ns), "end_ns",
                                               from_unsigned(run->windows[i].end_ns)));
    return array;
}

/* Everything but the two lists that grow with the run. */
static json_t *from_header(const struct writer *writer) {
    const struct run *run = writer->run;
    json_t *object = numbered("format", JSON_FORMAT);
    set(object, "command", from_args(run->command));
    set(object, "exit", from_outcome(run->exit));
    set(object, "started_unix_ns", json_integer(run->started_unix_ns));
    set(object, "elapsed_ns", from_unsigned(run->elapsed_ns));
    set(object, "scope", json_string(json_scope_names[run->scope]));
    for (const struct json_run_text *text = json_run_texts; text->key; text++)
        set(object, text->key, from_text(*(const char *const *)((const char *)run + text->offset)));
    set(object, "sim_revision", run->simulated ? json_integer(run->sim_revision) : json_null());
    if (run->host_cpus) set(object, "host_cpus", json_integer(run->host_cpus));
    if (run->host_llcs) set(object, "host_llcs", json_integer(run->host_llcs));
    if (run->breakdown) set(object, "breakdown", json_true());
    if (run->fast) set(object, "fast", json_true());
    if (run->windowed) set(object, "windows", from_windows(run));
    set(object, "environment_variables", from_measured(run->environment_variables));
    set(object, "environment_bytes", from_measured(run->environment_bytes));
    set(object, "rank", from_measured(run->rank));
    set(object, "events", from_events(run));
    with_counts(writer, object, "totals", run->totals);
    set(object, "notices", from_texts(run->notices, run->notice_count));
    set(object, "advice", from_texts(run->advice, run->advice_count));
    set(object, "cpus", from_cpus(writer, run->cpus, run->cpu_count));
    set(object, "critical_path", from_critical_path(run));
    if (run->source_file_count) set(object, "source_files", from_source_files(run));
    return object;
}

/* By way of a buffer, because json_dumpf calls fwrite for every token. */
static void dump(struct writer *writer, const json_t *value) {
    size_t size = json_dumpb(value, writer->buffer, writer->capacity, DUMP_FLAGS);
    if (size > writer->capacity) {
        writer->capacity = 2 * size;
        writer->buffer = xrealloc(writer->buffer, writer->capacity, 1);
        json_dumpb(value, writer->buffer, writer->capacity, DUMP_FLAGS);
    }
    fwrite(writer->buffer, 1, size, writer->out);
}

static void dump_list(struct writer *writer, const char *key, size_t count,
                      json_t *(*from_item)(const struct writer *, size_t)) {
    fprintf(writer->out, " \"%s\": [", key);
    for (size_t i = 0; i < count && !ferror(writer->out); i++) {
        json_t *item = from_item(writer, i);
        fputs(i ? ",\n  " : "\n  ", writer->out);
        dump(writer, item);
        json_decref(item);
    }
    fputs(count ? "\n ]" : "]", writer->out);
}

void json_write(FILE *out, const struct run *run) {
    struct writer writer = {.out = out, .run = run, .names = json_array()};
    for (size_t i = 0; i < run->event_count; i++)
        json_array_append_new(writer.names, from_text(run->events[i].name));

    json_t *header = from_header(&writer), *value;
    const char *key;
    fputs("{\n", out);
    json_object_foreach (header, key, value) {
        fprintf(out, " \"%s\": ", key);
        dump(&writer, value);
        fputs(",\n", out);
    }
    dump_list(&writer, "processes", run->process_count, from_process);
    fputs(",\n", out);
    dump_list(&writer, "intervals", run->interval_count, from_interval);
    fputs("\n}\n", out);

    json_decref(header);
    json_decref(writer.names);
    free(writer.buffer);
}
