/* A number together with how far it can be trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The most events that one run may count. */
enum { MAX_EVENTS = 64 };

enum count_state {
    COUNT_EMPTY, /* a sum with nothing in it yet; shown as not counted */
    COUNT_EXACT,
    COUNT_ESTIMATED, /* scaled up from the part that was on a counter, or that --fast played */
    COUNT_PARTIAL,   /* some of the work is missing, so the true count is at least this */
    COUNT_NOT_COUNTED,
};

struct count {
    uint64_t value;     /* 0 unless count_known */
    const char *reason; /* why it is partial or not counted; not owned */
    float coverage;     /* if estimated, the part that was really observed, from 0 to 1 */
    enum count_state state;
    /* The two parts of the error under --fast. In a sum, noise partly cancels and bias does not. */
    float noise, bias;
};

bool count_known(struct count count);

/* The exact count lies within this of the value, 9 times in 10. 0 without --fast. */
double count_error(struct count count);

/* A sum is no better than its worst part, and known plus not counted is partial. */
void count_add(struct count *sum, struct count part);
void counts_add(struct count *sums, const struct count *parts, size_t length);
