#include "counters/source.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct count reading_since(const struct reading *now, const struct reading *before) {
    if (now->state == COUNT_EMPTY || now->state == COUNT_NOT_COUNTED)
        return (struct count){.state = now->state, .reason = now->reason};
    struct count count = {
        .value = now->value - before->value, .state = now->state, .reason = now->reason};
    if (now->state != COUNT_ESTIMATED) return count;

    uint64_t enabled_ns = now->enabled_ns - before->enabled_ns;
    uint64_t running_ns = now->running_ns - before->running_ns;
    if (enabled_ns == 0 && count.value == 0) return (struct count){.state = COUNT_EXACT};
    if (running_ns == 0 && count.value == 0)
        return (struct count){.state = COUNT_NOT_COUNTED, .reason = REASON_NEVER_SCHEDULED};
    count.coverage = running_ns < enabled_ns ? (float)((double)running_ns / (double)enabled_ns) : 1;
    return count;
}

void source_notice(struct source *source, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) return;

    size_t at = 0;
    while (at < source->notice_count && strcmp(source->notices[at], text) != 0) at++;
    if (at == source->notice_count && at < MAX_SOURCE_NOTICES)
        source->notices[source->notice_count++] = text;
    else
        free(text);
}

void source_destroy(struct source *source) {
    if (!source) return;
    for (size_t i = 0; i < source->notice_count; i++) free((char *)source->notices[i]);
    source->ops->destroy(source);
}
