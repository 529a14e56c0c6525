#include "report/runs/run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash_table.h"
#include "base/memory.h"

enum { BLOCK_BYTES = 256 * 1024, ALIGNMENT = sizeof(uint64_t) };

struct shared_text {
    UT_hash_handle hh;
    char text[];
};

struct pool {
    char **blocks;
    size_t block_count;
    char *next;
    size_t left;
    struct shared_text *texts;
};

const struct flag flags_named[] = {
    {"running", "running", "still alive when this report was made"},
    {"released", "released", "ran untraced; its row stands for its descendants too"},
    {"not-simulated", "not simulated", NULL},
    {"argv-cut", "args cut", NULL},
    {"parent-guessed", "parent guessed", "the process that made it died before telling"},
    {"unverified", "unverified", "read after its death, when a lost counter can't be noticed"},
    {"lost-privilege", "lost privilege", "its set-uid or set-gid bit was ignored under ptrace"},
    {"attached", "attached", "already running at the start; its earlier work is left out"},
};
const size_t flags_count = LENGTH(flags_named);

static const struct args no_args;

struct run *run_create(void) {
    struct run *run = xcalloc(1, sizeof *run);
    run->pool = xcalloc(1, sizeof *run->pool);
    run->command = &no_args;
    run->rank = NOT_MEASURED;
    run->environment_variables = run->environment_bytes = NOT_MEASURED;
    return run;
}

void run_destroy(struct run *run) {
    if (!run) return;
    for (size_t i = 0; i < run->process_count; i++) {
        free(run->processes[i]->execs);
        free(run->processes[i]->threads);
        free(run->processes[i]->regions);
        free(run->processes[i]->data);
        free(run->processes[i]->curve);
    }
    for (size_t i = 0; i < run->interval_count; i++) {
        free(run->intervals[i].processes);
        free(run->intervals[i].cpus);
    }
    for (size_t i = 0; i < run->event_count; i++) free(run->events[i].terms);
    free(run->events);
    free(run->notices);
    free(run->advice);
    free(run->processes);
    free(run->intervals);
    free(run->cpus);
    free(run->windows);
    free(run->source_files);
    HASH_CLEAR(hh, run->pool->texts);
    for (size_t i = 0; i < run->pool->block_count; i++) free(run->pool->blocks[i]);
    free(run->pool->blocks);
    free(run->pool);
    free(run);
}

static char *add_block(struct pool *pool, size_t size) {
    return *APPEND(pool->blocks, pool->block_count) = xcalloc(1, size);
}

void *run_alloc(struct run *run, size_t size) {
    struct pool *pool = run->pool;
    if (size > BLOCK_BYTES / 8) return add_block(pool, size);
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size >= pool->left) {
        pool->next = add_block(pool, BLOCK_BYTES);
        pool->left = BLOCK_BYTES;
    }
    pool->next += size;
    pool->left -= size;
    return pool->next - size;
}

const char *run_text(struct run *run, const char *text) {
    if (!text) return NULL;
    size_t length = strlen(text);
    struct shared_text *shared;
    HASH_FIND(hh, run->pool->texts, text, length, shared);
    if (!shared) {
        shared = run_alloc(run, sizeof *shared + length + 1);
        memcpy(shared->text, text, length + 1);
        HASH_ADD_KEYPTR(hh, run->pool->texts, shared->text, length, shared);
    }
    return shared->text;
}

const struct args *run_args(struct run *run, const char *text, size_t size) {
    if (size == 0) return &no_args;
    struct args *args = run_alloc(run, sizeof *args + size + 1);
    memcpy(args->text, text, size);
    args->size = text[size - 1] ? size + 1 : size;
    for (size_t i = 0; i < args->size; i++) args->count += args->text[i] == '\0';
    return args;
}

struct count *run_counts(struct run *run) {
    return run_alloc(run, run->event_count * sizeof(struct count));
}

struct process *run_add_process(struct run *run) {
    struct process *process = run_alloc(run, sizeof *process);
    *process = (struct process){
        .id = run->process_count,
        .parent = NO_PARENT,
        .args = &no_args,
        .cpu_ns = NOT_MEASURED,
        .max_rss_kib = NOT_MEASURED,
        .pinned_cpu = NOT_MEASURED,
        .own = run_counts(run),
    };
    return *APPEND(run->processes, run->process_count) = process;
}

void run_notice(struct run *run, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    const char *notice = run_text(run, line);
    for (size_t i = 0; i < run->notice_count; i++)
        if (run->notices[i] == notice) return;
    *APPEND(run->notices, run->notice_count) = notice;
}

void run_advise(struct run *run, const char *line) {
    run_notice(run, "%s", line);
    if (!run_is_advice(run, line)) *APPEND(run->advice, run->advice_count) = run_text(run, line);
}

bool run_is_advice(const struct run *run, const char *notice) {
    for (size_t i = 0; i < run->advice_count; i++)
        if (strcmp(run->advice[i], notice) == 0) return true;
    return false;
}

bool run_has_translator(const struct run *run) {
    return run->sim_engine && strcmp(run->sim_engine, "translator") == 0;
}

const char *args_first(const struct args *args) {
    return args->count ? args->text : NULL;
}

const char *args_next(const struct args *args, const char *arg) {
    const char *next = arg + strlen(arg) + 1;
    return next < args->text + args->size ? next : NULL;
}
