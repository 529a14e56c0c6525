#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "report/json/json_names.h"
#include "report/json/json_read.h"

enum { LAST_CPU = 65535 };

static void read_texts(struct reader *reader, const json_t *object, const char *key,
                       const char ***texts, size_t *count) {
    json_t *list = read_list(reader, object, key, JSON_STRING), *item;
    size_t i;
    json_array_foreach (list, i, item)
        *APPEND(*texts, *count) = run_text(reader->run, json_string_value(item));
}

static void read_events(struct reader *reader, const json_t *header) {
    struct run *run = reader->run;
    json_t *list = read_list(reader, header, "events", JSON_OBJECT), *item;
    if (!list) return read_fault(reader, "\"events\" is missing");
    if (json_array_size(list) > MAX_EVENTS)
        return read_fault(reader, "a run has at most %d events", MAX_EVENTS);
    size_t i;
    json_array_foreach (list, i, item) {
        const char *name = read_text(reader, item, "name");
        if (!name || !*name) return read_fault(reader, "an event has no \"name\"");
        for (size_t j = 0; j < i; j++)
            if (strcmp(run->events[j].name, name) == 0)
                return read_fault(reader, "the event \"%.80s\" is listed twice", name);
        struct event *event = APPEND(run->events, run->event_count);
        event->name = name;
        event->role = json_object_get(item, "role") ? read_text(reader, item, "role") : name;
        read_texts(reader, item, "terms", &event->terms, &event->term_count);
    }
}

static void read_cpus(struct reader *reader, const json_t *object, struct cpu_counts **cpus,
                      size_t *count) {
    json_t *list = read_list(reader, object, "cpus", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        int cpu = (int)read_number(reader, item, "cpu", i ? (*cpus)[i - 1].cpu + 1 : 0, LAST_CPU);
        struct count *totals = read_counts(reader, item, "totals", run_counts(reader->run));
        *APPEND(*cpus, *count) = (struct cpu_counts){cpu, totals};
    }
}

static void read_source_lines(struct reader *reader, const json_t *object,
                              struct source_file *file) {
    json_t *list = read_list(reader, object, "lines", JSON_OBJECT), *item;
    file->line_count = json_array_size(list);
    file->lines = run_alloc(reader->run, file->line_count * sizeof *file->lines);
    size_t i;
    json_array_foreach (list, i, item) {
        int64_t least = i ? file->lines[i - 1].number + INT64_C(1) : 1;
        file->lines[i].number = (int)read_number(reader, item, "number", least, INT_MAX);
        file->lines[i].text = read_required_text(reader, item, "text");
        if (reader->failed) return;
    }
}

static void read_source_files(struct reader *reader, const json_t *header) {
    struct run *run = reader->run;
    json_t *list = read_list(reader, header, "source_files", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct source_file *file = APPEND(run->source_files, run->source_file_count);
        file->path = read_required_text(reader, item, "path");
        const char *name = read_required_text(reader, item, "state");
        size_t state = read_choice(name, json_source_state_names);
        if (json_source_state_names[state])
            file->state = (enum source_state)state;
        else
            read_fault(reader, "the state \"%.80s\" of a source file is unknown", name);
        read_source_lines(reader, item, file);
    }
}

static void read_windows(struct reader *reader, const json_t *header) {
    struct run *run = reader->run;
    json_t *list = read_list(reader, header, "windows", JSON_OBJECT), *item;
    run->windowed = list != NULL;
    int64_t end_ns = 0;
    size_t i;
    json_array_foreach (list, i, item) {
        int64_t start_ns = read_number(reader, item, "start_ns", end_ns, INT64_MAX);
        end_ns = read_number(reader, item, "end_ns", start_ns, INT64_MAX);
        *APPEND(run->windows, run->window_count) =
            (struct window){(uint64_t)start_ns, (uint64_t)end_ns};
    }
}

void read_header(struct reader *reader, const json_t *header) {
    struct run *run = reader->run;
    run->command = read_args(reader, header, "command");
    run->exit = read_outcome(reader, header);
    run->started_unix_ns = read_optional(reader, header, "started_unix_ns", INT64_MAX, 0);
    run->elapsed_ns = (uint64_t)read_optional(reader, header, "elapsed_ns", INT64_MAX, 0);
    run->rank = (int)read_optional(reader, header, "rank", INT_MAX, NOT_MEASURED);
    run->environment_variables =
        read_optional(reader, header, "environment_variables", INT64_MAX, NOT_MEASURED);
    run->environment_bytes =
        read_optional(reader, header, "environment_bytes", INT64_MAX, NOT_MEASURED);
    for (const struct json_run_text *text = json_run_texts; text->key; text++)
        *(const char **)((char *)run + text->offset) = read_text(reader, header, text->key);
    if (!run->source) read_fault(reader, "\"source\" is missing");
    run->simulated = run->geometry || (run->source && strcmp(run->source, "sim") == 0);
    if (run_is_simulated(run) && !run->sim_engine) run->sim_engine = "valgrind";
    if (run_is_simulated(run) && !run->sim_model) run->sim_model = "lru";
    if (run_is_simulated(run))
        run->sim_revision = (int)read_optional(reader, header, "sim_revision", INT_MAX, 1);
    run->fast = run_is_simulated(run) && json_is_true(json_object_get(header, "fast"));
    run->breakdown = json_is_true(json_object_get(header, "breakdown"));
    run->host_cpus = (int)read_optional(reader, header, "host_cpus", LAST_CPU + 1, 0);
    run->host_llcs = (int)read_optional(reader, header, "host_llcs", LAST_CPU + 1, 0);
    read_windows(reader, header);

    const char *scope_name = read_text(reader, header, "scope");
    size_t scope = scope_name ? read_choice(scope_name, json_scope_names) : SCOPE_TREE;
    if (json_scope_names[scope])
        run->scope = (enum scope)scope;
    else
        read_fault(reader, "the scope \"%.80s\" is unknown", scope_name);

    read_events(reader, header);
    run->totals = read_counts(reader, header, "totals", run_counts(run));
    read_texts(reader, header, "notices", &run->notices, &run->notice_count);
    read_texts(reader, header, "advice", &run->advice, &run->advice_count);
    read_cpus(reader, header, &run->cpus, &run->cpu_count);
    read_source_files(reader, header);
}

void read_interval(struct reader *reader, const json_t *object) {
    struct run *run = reader->run;
    uint64_t start_ns = run->interval_count ? run->intervals[run->interval_count - 1].end_ns : 0;
    struct interval *interval = APPEND(run->intervals, run->interval_count);
    interval->end_ns =
        (uint64_t)read_number(reader, object, "end_ns", (int64_t)start_ns, INT64_MAX);
    interval->totals = read_counts(reader, object, "totals", run_counts(run));
    read_cpus(reader, object, &interval->cpus, &interval->cpu_count);

    json_t *list = read_list(reader, object, "processes", JSON_OBJECT);
    for (size_t i = 0; i < json_array_size(list) && !reader->failed; i++) {
        const json_t *item = json_array_get(list, i);
        struct interval_process *process = APPEND(interval->processes, interval->process_count);
        process->id = (size_t)read_number(reader, item, "id", 0, (int64_t)run->process_count - 1);
        process->cpu_ns = read_optional(reader, item, "cpu_ns", INT64_MAX, NOT_MEASURED);
        process->own = read_counts(reader, item, "own", run_counts(run));
    }
}

/* Reports sum the rows. A file that was edited by hand is still worth reading, so this is only a
 * notice. */
static void check_total(struct reader *reader, size_t event) {
    struct run *run = reader->run;
    bool by_process = run->scope == SCOPE_TREE;
    size_t rows = by_process ? run->process_count : run->cpu_count;
    uint64_t sum = 0;
    for (size_t i = 0; i < rows && sum <= INT64_MAX; i++)
        sum += (by_process ? run->processes[i]->own : run->cpus[i].totals)[event].value;
    if (sum > INT64_MAX)
        read_fault(reader, "the counts of \"%.80s\" are too large to add up",
                   run->events[event].name);
    else if (rows && sum != run->totals[event].value)
        run_notice(run, "the saved totals are not the sums of the saved rows; the sums are shown");
}

void read_finish(struct reader *reader) {
    struct run *run = reader->run;
    if (run->scope == SCOPE_SYSTEM && run->process_count)
        read_fault(reader, "a run of the scope \"system\" can't have processes");
    if (run->scope != SCOPE_SYSTEM && !run->process_count)
        read_fault(reader, "it has no processes");
    for (size_t event = 0; event < run->event_count; event++) check_total(reader, event);
    if (!run->elapsed_ns && run->process_count) run->elapsed_ns = run->processes[0]->end_ns;
}
