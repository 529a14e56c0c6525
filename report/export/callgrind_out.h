/* What a Callgrind file is written with, whether its costs are sampled or counted. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "report/runs/run.h"

/* Each kind of name has its own numbers. */
enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct callgrind_out {
    FILE *out;
    json_t *numbers[NAME_KINDS]; /* from each name that has been written to its number */
};

struct callgrind_out callgrind_out_create(FILE *out);
void callgrind_out_destroy(struct callgrind_out *writer);

/* 0 if it has none. */
int callgrind_line(const struct frame *frame);

/* Starts a function's cost lines. */
void callgrind_put_function(struct callgrind_out *writer, const struct frame *frame);

/* The next cost line is then that of these calls. */
void callgrind_put_call(struct callgrind_out *writer, const struct frame *callee, uint64_t calls);

/* The grammar allows only letters and digits, so l1d-misses becomes L1dMisses. */
void callgrind_put_event(FILE *out, const char *event);

/* The line that gives that name the event's own. */
void callgrind_describe_event(FILE *out, const char *event);
