#include "report/json/json_read.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/json/json_names.h"

enum { LAST_EXIT_CODE = 255, LAST_SIGNAL = 127 };

void read_fault(struct reader *reader, const char *format, ...) {
    if (reader->failed) return;
    char fault[256], place[48] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    if (reader->list) snprintf(place, sizeof place, "in %s[%zu], ", reader->list, reader->index);
    error_set(reader->error, EINVAL, "%s%s", place, fault);
    reader->failed = true;
}

static bool is_absent(const json_t *value) {
    return !value || json_is_null(value);
}

/* jq and JavaScript write large whole numbers with an exponent. */
static bool as_whole(const json_t *value, int64_t *number) {
    double real = json_real_value(value);
    if (json_is_integer(value))
        *number = json_integer_value(value);
    else if (json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63)
        *number = (int64_t)real;
    else
        return false;
    return true;
}

int64_t read_number_value(struct reader *reader, const json_t *value, const char *name,
                          int64_t least, int64_t most) {
    int64_t number;
    if (as_whole(value, &number) && number >= least && number <= most) return number;
    if (!value)
        read_fault(reader, "\"%.80s\" is missing", name);
    else if (most < least)
        read_fault(reader, "\"%.80s\" refers to a list that is empty", name);
    else if (most == INT64_MAX)
        read_fault(reader, "\"%.80s\" must be a whole number, at least %" PRId64, name, least);
    else
        read_fault(reader, "\"%.80s\" must be a whole number from %" PRId64 " to %" PRId64, name,
                   least, most);
    return least;
}

int64_t read_number(struct reader *reader, const json_t *object, const char *key, int64_t least,
                    int64_t most) {
    return read_number_value(reader, json_object_get(object, key), key, least, most);
}

int64_t read_optional(struct reader *reader, const json_t *object, const char *key, int64_t most,
                      int64_t absent) {
    const json_t *value = json_object_get(object, key);
    return is_absent(value) ? absent : read_number_value(reader, value, key, 0, most);
}

const char *read_text(struct reader *reader, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (!is_absent(value) && !json_is_string(value))
        read_fault(reader, "\"%s\" must be a string", key);
    return run_text(reader->run, json_string_value(value));
}

const char *read_required_text(struct reader *reader, const json_t *object, const char *key) {
    const char *text = read_text(reader, object, key);
    if (!text) read_fault(reader, "\"%s\" is missing", key);
    return text ? text : "";
}

double read_fraction(struct reader *reader, const json_t *object, const char *key, double absent) {
    const json_t *value = json_object_get(object, key);
    if (is_absent(value)) return absent;
    double fraction = json_number_value(value);
    if (json_is_number(value) && fraction >= 0 && fraction <= 1) return fraction;
    read_fault(reader, "\"%s\" must be a number from 0 to 1", key);
    return absent;
}

json_t *read_list(struct reader *reader, const json_t *object, const char *key, json_type items) {
    json_t *list = json_object_get(object, key);
    if (is_absent(list)) return NULL;
    bool valid = json_is_array(list);
    for (size_t i = 0; valid && i < json_array_size(list); i++)
        valid = items == JSON_INTEGER || json_typeof(json_array_get(list, i)) == items;
    if (!valid)
        read_fault(reader, "\"%s\" must be a list of %s", key,
                   items == JSON_STRING   ? "strings"
                   : items == JSON_OBJECT ? "objects"
                                          : "whole numbers");
    return reader->failed ? NULL : list;
}

const json_t *read_object(struct reader *reader, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    if (!is_absent(value) && !json_is_object(value))
        read_fault(reader, "\"%s\" must be an object", key);
    return json_is_object(value) ? value : NULL;
}

size_t read_choice(const char *text, const char *const *names) {
    size_t i = 0;
    while (names[i] && (!text || strcmp(text, names[i]) != 0)) i++;
    return i;
}

/* Returns the end of the argument, or NULL. Like any C string, it ends at a NUL. */
static char *decode_hex(char *out, const char *hex) {
    if (!hex || strlen(hex) % 2 || hex[strspn(hex, "0123456789abcdefABCDEF")]) return NULL;
    for (; *hex; hex += 2) {
        *out = (char)strtol((char[]){hex[0], hex[1], '\0'}, NULL, 16);
        if (!*out) return hex[2] ? NULL : out;
        out++;
    }
    return out;
}

const struct args *read_args(struct reader *reader, const json_t *object, const char *key) {
    json_t *list = json_object_get(object, key), *arg;
    size_t i, size = 0;
    json_array_foreach (list, i, arg)
        size += 1 + json_string_length(json_is_object(arg) ? json_object_get(arg, "hex") : arg);

    char *text = xcalloc(size, 1), *end = text;
    for (i = 0; end && (arg = json_array_get(list, i)); i++) {
        end = json_is_string(arg) ? stpcpy(end, json_string_value(arg))
                                  : decode_hex(end, json_string_value(json_object_get(arg, "hex")));
        if (end) end++;
    }
    if (!end || !json_is_array(list))
        read_fault(reader, "\"%s\" must be a list of strings or {\"hex\": \"...\"}", key);
    const struct args *args = run_args(reader->run, text, end ? (size_t)(end - text) : 0);
    free(text);
    return args;
}

struct outcome read_outcome(struct reader *reader, const json_t *object) {
    const json_t *outcome = json_object_get(object, "exit");
    if (is_absent(outcome)) return (struct outcome){OUTCOME_UNKNOWN, 0};
    int code = (int)read_optional(reader, outcome, "code", LAST_EXIT_CODE, NOT_MEASURED);
    int signal = (int)read_optional(reader, outcome, "signal", LAST_SIGNAL, 0);
    if ((code == NOT_MEASURED) == (signal == 0))
        read_fault(reader, "\"exit\" must have a \"code\" or a \"signal\"");
    return signal ? (struct outcome){OUTCOME_SIGNAL, signal} : (struct outcome){OUTCOME_CODE, code};
}

static float read_error(struct reader *reader, const json_t *status, const char *key) {
    const json_t *value = json_object_get(status, key);
    double error = json_number_value(value);
    if (is_absent(value) || (json_is_number(value) && error >= 0 && error <= 0x1p63))
        return (float)error;
    read_fault(reader, "\"%s\" must be a count, at least 0", key);
    return 0;
}

static void read_status(struct reader *reader, const json_t *status, const char *name,
                        struct count *count) {
    size_t state =
        read_choice(json_string_value(json_object_get(status, "state")), json_state_names);
    if (!json_state_names[state])
        return read_fault(reader, "the status of \"%.80s\" has no known \"state\"", name);
    bool has_number = count_known(*count);
    count->state = (enum count_state)state;
    if (count_known(*count) != has_number)
        read_fault(reader, "\"%.80s\" is %s, so it %s be null", name, json_state_names[state],
                   has_number ? "must" : "can't");
    count->reason = read_text(reader, status, "reason");
    count->bias = read_error(reader, status, "bias");
    count->noise = fmaxf(read_error(reader, status, "error") - count->bias, 0);
    if (count->state != COUNT_ESTIMATED) return;

    const json_t *coverage = json_object_get(status, "coverage");
    double part = json_number_value(coverage);
    if (json_is_number(coverage) && part >= 0 && part <= 1)
        count->coverage = (float)part;
    else
        read_fault(reader, "the \"coverage\" of \"%.80s\" must be from 0 to 1", name);
}

struct count *read_counts(struct reader *reader, const json_t *object, const char *key,
                          struct count *counts) {
    return read_counts_with_status(reader, object, key, "status", counts);
}

struct count *read_counts_with_status(struct reader *reader, const json_t *object, const char *key,
                                      const char *status_key, struct count *counts) {
    const json_t *values = json_object_get(object, key),
                 *statuses = json_object_get(object, status_key);
    if (!json_is_object(values)) read_fault(reader, "\"%s\" must be an object of counts", key);
    if (!is_absent(statuses) && !json_is_object(statuses))
        read_fault(reader, "\"%s\" must be an object", status_key);
    for (size_t i = 0; i < reader->run->event_count; i++) {
        const char *name = reader->run->events[i].name;
        const json_t *value = json_object_get(values, name),
                     *status = json_object_get(statuses, name);
        if (!value) read_fault(reader, "\"%s\" lacks the event \"%.80s\"", key, name);
        if (!json_is_null(value))
            counts[i] = (struct count){
                .value = (uint64_t)read_number_value(reader, value, name, 0, INT64_MAX),
                .state = COUNT_EXACT};
        if (status) read_status(reader, status, name, &counts[i]);
    }
    return counts;
}
