#include "report/json/json_split.h"

#include <stddef.h>

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

const char *json_skip_space(const char *at, const char *end) {
    while (at < end && is_space(*at)) at++;
    return at;
}

/* Stops at the first separator or closer that is outside every string and container. */
static const char *skip_value(const char *at, const char *end) {
    for (size_t depth = 0; at < end; at++) {
        switch (*at) {
        case '"':
            for (at++; at < end && *at != '"'; at++) at += *at == '\\' && at + 1 < end;
            if (at == end) return end;
            break;
        case '[':
        case '{': depth++; break;
        case ']':
        case '}':
            if (depth-- == 0) return at;
            break;
        case ',':
        case ':':
            if (depth == 0) return at;
            break;
        default: break;
        }
    }
    return end;
}

struct splitter json_splitter(struct span text) {
    return (struct splitter){text.start + 1, text.end, *text.start == '{' ? '}' : ']', false};
}

static enum split take(struct splitter *splitter, char separator, struct span *span) {
    if (separator && *splitter->at != separator) return SPLIT_MALFORMED;
    span->start = json_skip_space(splitter->at + (separator != '\0'), splitter->end);
    splitter->at = span->end = skip_value(span->start, splitter->end);
    if (span->end == splitter->end) return SPLIT_CUT_OFF;
    return span->start == span->end ? SPLIT_MALFORMED : SPLIT_ITEM;
}

enum split json_split(struct splitter *splitter, struct span *key, struct span *value) {
    splitter->at = json_skip_space(splitter->at, splitter->end);
    if (splitter->at == splitter->end) return SPLIT_CUT_OFF;
    if (*splitter->at == splitter->closer) {
        splitter->at++;
        return SPLIT_END;
    }
    enum split first = take(splitter, splitter->begun ? ',' : '\0', key ? key : value);
    splitter->begun = true;
    return first == SPLIT_ITEM && key ? take(splitter, ':', value) : first;
}
