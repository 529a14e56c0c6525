/* The fields of a saved run, checked as they are read. After the first fault, which is the one
 * reported, these functions give harmless values, so a caller need only look at the end. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "report/runs/run.h"

struct reader {
    struct run *run;
    struct error *error;
    bool failed;
    const char *list; /* "processes" or "intervals" while inside one; else NULL */
    size_t index;
};

void read_fault(struct reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `name` is only for the message. */
int64_t read_number_value(struct reader *reader, const json_t *value, const char *name,
                          int64_t least, int64_t most);
int64_t read_number(struct reader *reader, const json_t *object, const char *key, int64_t least,
                    int64_t most);
/* From 0 up; `absent` if it is missing or null. */
int64_t read_optional(struct reader *reader, const json_t *object, const char *key, int64_t most,
                      int64_t absent);

/* Each gives NULL if it is missing or null. Numbers in a list are checked as they are read. */
const char *read_text(struct reader *reader, const json_t *object, const char *key);
json_t *read_list(struct reader *reader, const json_t *object, const char *key, json_type items);
const json_t *read_object(struct reader *reader, const json_t *object, const char *key);

const char *read_required_text(struct reader *reader, const json_t *object, const char *key);
/* From 0 to 1; `absent` if it is missing or null. */
double read_fraction(struct reader *reader, const json_t *object, const char *key, double absent);

/* The place of `text` in a NULL-ended list of names, or the NULL's. */
size_t read_choice(const char *text, const char *const *names);

const struct args *read_args(struct reader *reader, const json_t *object, const char *key);
struct outcome read_outcome(struct reader *reader, const json_t *object);
/* The counts under `key`, and the "status" beside them. Returns `counts`. */
struct count *read_counts(struct reader *reader, const json_t *object, const char *key,
                          struct count *counts);
/* The same, for an object whose status is under another key. */
struct count *read_counts_with_status(struct reader *reader, const json_t *object, const char *key,
                                      const char *status_key, struct count *counts);

/* In this order: all but the two long lists, each process, each interval, and the whole. */
void read_header(struct reader *reader, const json_t *header);
void read_process(struct reader *reader, const json_t *object);
void read_interval(struct reader *reader, const json_t *object);
void read_finish(struct reader *reader);
