#include "counters/source.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct count with_error(struct count count, const struct estimate *now,
                               const struct estimate *before) {
    uint64_t work = now->work - before->work, skipped = now->skipped_work - before->skipped_work;
    count.noise = (float)sqrt(now->squared_noise - before->squared_noise);
    count.bias = (float)(now->bias - before->bias);
    if (count.state != COUNT_EXACT) return count;
    count.state = COUNT_ESTIMATED;
    count.coverage = skipped < work ? (float)((double)(work - skipped) / (double)work) : 0;
    return count;
}

struct count reading_since(const struct reading *now, const struct reading *before) {
    if (now->state == COUNT_EMPTY || now->state == COUNT_NOT_COUNTED)
        return (struct count){.state = now->state, .reason = now->reason};
    struct count count = {
        .value = now->value - before->value, .state = now->state, .reason = now->reason};
    if (now->estimate.skipped_work != before->estimate.skipped_work ||
        now->estimate.bias != before->estimate.bias)
        return with_error(count, &now->estimate, &before->estimate);
    if (now->state != COUNT_ESTIMATED) return count;

    uint64_t enabled_ns = now->enabled_ns - before->enabled_ns;
    uint64_t running_ns = now->running_ns - before->running_ns;
    if (enabled_ns == 0 && count.value == 0) return (struct count){.state = COUNT_EXACT};
    if (running_ns == 0 && count.value == 0)
        return (struct count){.state = COUNT_NOT_COUNTED, .reason = REASON_NEVER_SCHEDULED};
    count.coverage = running_ns < enabled_ns ? (float)((double)running_ns / (double)enabled_ns) : 1;
    return count;
}

static size_t find_notice(const struct source *source, const char *line) {
    size_t at = 0;
    while (at < source->notice_count && strcmp(source->notices[at], line) != 0) at++;
    return at;
}

static void move_notices(struct source *source, size_t to, size_t from) {
    size_t count = source->notice_count - from;
    memmove(source->notices + to, source->notices + from, count * sizeof *source->notices);
    memmove(source->notice_kinds + to, source->notice_kinds + from,
            count * sizeof *source->notice_kinds);
    source->notice_count = to + count;
}

/* This is part of libpapitree, so for lack of memory it drops the line and goes on. */
static void insert_notice(struct source *source, size_t at, enum notice_kind kind,
                          const char *line) {
    size_t count = source->notice_count;
    if (!*line || find_notice(source, line) < count) return;
    const char **lines = reallocarray(source->notices, count + 1, sizeof *lines);
    if (lines) source->notices = lines;
    enum notice_kind *kinds = reallocarray(source->notice_kinds, count + 1, sizeof *kinds);
    if (kinds) source->notice_kinds = kinds;
    const char *copy = lines && kinds ? strdup(line) : NULL;
    if (!copy) return;
    move_notices(source, at + 1, at);
    lines[at] = copy;
    kinds[at] = kind;
}

void source_notice(struct source *source, const char *format, ...) {
    char *line = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0) return;
    insert_notice(source, source->notice_count, NOTICE_PLAIN, line);
    free(line);
}

void source_prepend(struct source *source, enum notice_kind kind, const char *line) {
    insert_notice(source, 0, kind, line);
}

void source_withdraw(struct source *source, const char *line) {
    size_t at = find_notice(source, line);
    if (at == source->notice_count) return;
    free((char *)source->notices[at]);
    move_notices(source, at, at + 1);
}

void source_destroy(struct source *source) {
    if (!source) return;
    for (size_t i = 0; i < source->notice_count; i++) free((char *)source->notices[i]);
    free(source->notices);
    free(source->notice_kinds);
    source->ops->destroy(source);
}
