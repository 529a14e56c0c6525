#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "report/json/json_names.h"
#include "report/json/json_read.h"
#include "report/runs/ranks.h"
#include "report/runs/run.h"

#define LARGEST_CACHE_BYTES (INT64_C(1) << 50)

static struct frame read_frame(struct reader *reader, const json_t *object) {
    struct frame frame = {.function = read_text(reader, object, "function")};
    frame.object = read_text(reader, object, "object");
    frame.file = read_text(reader, object, "file");
    frame.line = (int)read_optional(reader, object, "line", INT_MAX, 0);
    frame.inlined = json_is_true(json_object_get(object, "inlined"));
    if (!frame.function) read_fault(reader, "a frame has no \"function\"");
    return frame;
}

static const struct frame *read_frames(struct reader *reader, const json_t *object, const char *key,
                                       size_t *count) {
    json_t *list = read_list(reader, object, key, JSON_OBJECT), *item;
    *count = json_array_size(list);
    if (*count == 0) return NULL;
    struct frame *frames = run_alloc(reader->run, *count * sizeof *frames);
    size_t i;
    json_array_foreach (list, i, item) frames[i] = read_frame(reader, item);
    return frames;
}

static struct stack read_stack(struct reader *reader, const json_t *object, size_t frame_count) {
    json_t *list = read_list(reader, object, "frames", JSON_INTEGER), *item;
    uint32_t *frames = run_alloc(reader->run, json_array_size(list) * sizeof *frames);
    size_t i;
    json_array_foreach (list, i, item)
        frames[i] =
            (uint32_t)read_number_value(reader, item, "frames", 0, (int64_t)frame_count - 1);
    if (!json_array_size(list)) read_fault(reader, "a stack has no \"frames\"");
    int64_t samples = read_number(reader, object, "samples", 1, INT64_MAX);
    int64_t weight = read_optional(reader, object, "weight", INT64_MAX, samples);
    const json_t *squares = json_object_get(object, "weight_squares");
    if (squares && !(json_is_number(squares) && json_number_value(squares) >= 0))
        read_fault(reader, "\"weight_squares\" must be a number, at least 0");
    return (struct stack){.frames = frames,
                          .depth = json_array_size(list),
                          .samples = (uint64_t)samples,
                          .weight = (uint64_t)weight,
                          .weight_squares = json_number_value(squares)};
}

static const struct profile *read_profile(struct reader *reader, const json_t *object) {
    if (!object) return NULL;
    struct profile *profile = run_alloc(reader->run, sizeof *profile);
    profile->frames = read_frames(reader, object, "frames", &profile->frame_count);
    profile->lost_samples = (uint64_t)read_optional(reader, object, "lost_samples", INT64_MAX, 0);

    json_t *list = read_list(reader, object, "stacks", JSON_OBJECT), *item;
    struct stack *stacks = run_alloc(reader->run, json_array_size(list) * sizeof *stacks);
    size_t i;
    json_array_foreach (list, i, item) stacks[i] = read_stack(reader, item, profile->frame_count);
    profile->stacks = stacks;
    profile->stack_count = json_array_size(list);
    return profile->stack_count || profile->lost_samples ? profile : NULL;
}

/* A flag from a later release is ignored, like any other field that is added. */
static unsigned read_flags(struct reader *reader, const json_t *object) {
    json_t *list = read_list(reader, object, "flags", JSON_STRING), *item;
    unsigned flags = 0;
    size_t i;
    json_array_foreach (list, i, item)
        for (size_t bit = 0; bit < flags_count; bit++)
            if (strcmp(json_string_value(item), flags_named[bit].name) == 0) flags |= 1U << bit;
    return flags;
}

static void read_execs(struct reader *reader, const json_t *object, struct process *process) {
    json_t *list = read_list(reader, object, "execs", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct exec *exec = APPEND(process->execs, process->exec_count);
        exec->args = read_args(reader, item, "argv");
        exec->start_ns = (uint64_t)read_number(reader, item, "start_ns", 0, INT64_MAX);
        exec->own = read_counts(reader, item, "own", run_counts(reader->run));
    }
}

static void read_threads(struct reader *reader, const json_t *object, struct process *process) {
    json_t *list = read_list(reader, object, "threads", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct thread *thread = APPEND(process->threads, process->thread_count);
        thread->tid = (int)read_number(reader, item, "tid", 0, INT_MAX);
        thread->name = read_text(reader, item, "name");
        thread->cpu_ns = read_optional(reader, item, "cpu_ns", INT64_MAX, NOT_MEASURED);
        thread->own = read_counts(reader, item, "own", run_counts(reader->run));
    }
}

static void read_regions(struct reader *reader, const json_t *object, struct process *process) {
    json_t *list = read_list(reader, object, "regions", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct region *region = APPEND(process->regions, process->region_count);
        region->name = read_required_text(reader, item, "name");
        region->calls = (uint64_t)read_number(reader, item, "calls", 0, INT64_MAX);
        region->own = read_counts(reader, item, "own", run_counts(reader->run));
    }
}

/* A cause from a later release is left out. */
static struct cause read_cause(struct reader *reader, const json_t *object) {
    struct cause cause = {.kind = CAUSE_UNCLEAR};
    if (!object) return cause;
    size_t kind = read_choice(read_required_text(reader, object, "kind"), json_cause_names);
    if (!json_cause_names[kind]) return cause;
    cause.kind = (enum cause_kind)kind;
    cause.share = read_fraction(reader, object, "share", NOT_MEASURED);
    if (cause.share < 0) read_fault(reader, "a cause has no \"share\"");
    cause.stride_bytes = (uint64_t)read_optional(reader, object, "stride_bytes", INT64_MAX, 0);
    size_t count;
    const struct frame *writers = read_frames(reader, object, "writers", &count);
    for (size_t i = 0; i < count && i < LENGTH(cause.writers); i++) cause.writers[i] = writers[i];
    return cause;
}

static void read_uses(struct reader *reader, const json_t *object, struct data_object *data) {
    json_t *list = read_list(reader, object, "uses", JSON_OBJECT), *item;
    struct data_use *uses = run_alloc(reader->run, json_array_size(list) * sizeof *uses);
    size_t i;
    json_array_foreach (list, i, item) {
        uses[i].frame = read_frame(reader, json_object_get(item, "frame"));
        uses[i].samples = (uint64_t)read_number(reader, item, "samples", 0, INT64_MAX);
        uses[i].weight = (uint64_t)read_number(reader, item, "weight", 0, INT64_MAX);
        uses[i].cause = read_cause(reader, read_object(reader, item, "cause"));
    }
    data->uses = uses;
    data->use_count = json_array_size(list);
}

static void read_data(struct reader *reader, const json_t *object, struct process *process) {
    json_t *list = read_list(reader, object, "data", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct data_object *data = APPEND(process->data, process->data_count);
        size_t kind = read_choice(read_required_text(reader, item, "kind"), json_data_kind_names);
        data->kind = json_data_kind_names[kind] ? (enum data_kind)kind : DATA_OTHER;
        data->name = read_text(reader, item, "name");
        data->allocation = read_frames(reader, item, "allocation", &data->allocation_depth);
        data->bytes = (uint64_t)read_optional(reader, item, "bytes", INT64_MAX, 0);
        data->blocks = (uint64_t)read_optional(reader, item, "blocks", INT64_MAX, 0);
        data->samples = (uint64_t)read_number(reader, item, "samples", 0, INT64_MAX);
        data->weight =
            (uint64_t)read_optional(reader, item, "weight", INT64_MAX, (int64_t)data->samples);
        data->line_use = read_fraction(reader, item, "line_use", NOT_MEASURED);
        data->cause = read_cause(reader, read_object(reader, item, "cause"));
        read_uses(reader, item, data);
    }
}

static void read_callers(struct reader *reader, const json_t *object, size_t function_count,
                         struct function_counts *function) {
    json_t *list = read_list(reader, object, "callers", JSON_OBJECT);
    struct function_caller *callers =
        run_alloc(reader->run, json_array_size(list) * sizeof *callers);
    function->callers = callers;
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct function_caller *caller = &callers[function->caller_count++];
        caller->function =
            (size_t)read_number(reader, item, "function", 0, (int64_t)function_count - 1);
        caller->calls = (uint64_t)read_optional(reader, item, "calls", INT64_MAX, 0);
        caller->own = read_counts(reader, item, "own", run_counts(reader->run));
        caller->total =
            read_counts_with_status(reader, item, "total", "total_status", run_counts(reader->run));
    }
}

static void read_functions(struct reader *reader, const json_t *object, struct process *process) {
    json_t *list = read_list(reader, object, "functions", JSON_OBJECT);
    if (!json_array_size(list)) return;
    struct function_counts *functions =
        run_alloc(reader->run, json_array_size(list) * sizeof *functions);
    process->functions = functions;
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct function_counts *function = &functions[process->function_count++];
        function->frame = read_frame(reader, item);
        function->calls = (uint64_t)read_optional(reader, item, "calls", INT64_MAX, 0);
        function->own = read_counts(reader, item, "own", run_counts(reader->run));
        function->total =
            read_counts_with_status(reader, item, "total", "total_status", run_counts(reader->run));
        read_callers(reader, item, json_array_size(list), function);
    }
}

static void read_working_set(struct reader *reader, const json_t *object, struct process *process) {
    if (!object) return;
    process->working_set_bytes =
        (uint64_t)read_number(reader, object, "bytes", 0, LARGEST_CACHE_BYTES);
    json_t *list = read_list(reader, object, "curve", JSON_OBJECT);
    if (!json_array_size(list)) read_fault(reader, "a working set has no \"curve\"");
    int64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        bytes = read_number(reader, item, "bytes", bytes + 1, LARGEST_CACHE_BYTES);
        int64_t misses = read_number(reader, item, "misses", 0, INT64_MAX);
        *APPEND(process->curve, process->curve_count) = (struct curve_point){
            (uint64_t)bytes,
            {.misses = (uint64_t)misses,
             .lines = (uint64_t)read_optional(reader, item, "lines", INT64_MAX, misses),
             .l2_cost = (uint64_t)read_optional(reader, item, "l2_cost", INT64_MAX, 0),
             .llc_cost = (uint64_t)read_optional(reader, item, "llc_cost", INT64_MAX, 0)}};
    }
}

/* The file has only the counts that differ from the process's own. The LLC's accesses are L2's
 * misses. */
static struct count *read_beside_others(struct reader *reader, const json_t *object,
                                        const struct count *own) {
    if (!object) return NULL;
    struct count *counts = run_counts(reader->run);
    for (size_t i = 0; i < reader->run->event_count; i++) {
        const char *role = reader->run->events[i].role;
        counts[i] = own[i];
        if (role && strcmp(role, "llc-accesses") == 0) role = "l2-misses";
        if (role && count_known(own[i]))
            counts[i].value =
                (uint64_t)read_optional(reader, object, role, INT64_MAX, (int64_t)own[i].value);
    }
    return counts;
}

void read_process(struct reader *reader, const json_t *object) {
    struct process *process = run_add_process(reader->run);
    if (read_number(reader, object, "id", 0, INT64_MAX) != (int64_t)process->id)
        read_fault(reader, "\"id\" must be %zu, its place in the list", process->id);
    int64_t parent = read_optional(reader, object, "parent", INT64_MAX, -1);
    if (parent >= (int64_t)process->id)
        read_fault(reader, "\"parent\" must be the id of an earlier process");
    process->parent = parent < 0 ? NO_PARENT : (size_t)parent;
    process->pid = (int)read_number(reader, object, "pid", 0, INT_MAX);
    process->args = read_args(reader, object, "argv");
    if (process->pid == 0) ranks_restore_branch(reader->run, process);
    if (json_object_get(object, "joined_argv"))
        process->joined_args = read_args(reader, object, "joined_argv");
    process->title = read_text(reader, object, "title");
    process->cwd = read_text(reader, object, "cwd");
    process->exit = read_outcome(reader, object);
    process->start_ns = (uint64_t)read_number(reader, object, "start_ns", 0, INT64_MAX);
    process->end_ns =
        (uint64_t)read_number(reader, object, "end_ns", (int64_t)process->start_ns, INT64_MAX);
    process->cpu_ns = read_optional(reader, object, "cpu_ns", INT64_MAX, NOT_MEASURED);
    process->max_rss_kib = read_optional(reader, object, "max_rss_kib", INT64_MAX, NOT_MEASURED);
    process->simulator_cpu_ns =
        (uint64_t)read_optional(reader, object, "simulator_cpu_ns", INT64_MAX, 0);
    process->simulator_rss_kib =
        (uint64_t)read_optional(reader, object, "simulator_rss_kib", INT64_MAX, 0);
    process->flags = read_flags(reader, object);
    read_counts(reader, object, "own", process->own);
    read_execs(reader, object, process);
    read_threads(reader, object, process);
    process->profile = read_profile(reader, read_object(reader, object, "profile"));
    process->crash = read_frames(reader, object, "crash", &process->crash_depth);
    read_regions(reader, object, process);
    read_data(reader, object, process);
    read_functions(reader, object, process);
    read_working_set(reader, read_object(reader, object, "working_set"), process);
    process->pinned_cpu = (int)read_optional(reader, object, "pinned_cpu", INT_MAX, NOT_MEASURED);
    process->turns = (uint64_t)read_optional(reader, object, "turns", INT64_MAX, 0);
    process->beside_others =
        read_beside_others(reader, read_object(reader, object, "beside_others"), process->own);
}
