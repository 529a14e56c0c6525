/* Resolves an event's name to its terms: the perf events whose weighted counts add up to it. */
#pragma once

#include <linux/perf_event.h>

#include "counters/events/event_list.h"
#include "counters/machine.h"
#include "counters/source.h"

enum { MAX_TERMS = 16 };

/* As a term's core type: the kernel counts it, on any core and without using a counter. */
enum { SOFTWARE = -1 };

struct term {
    char name[MAX_EVENT_NAME];
    const char *pfm_name; /* where libpfm4 calls it something else */
    struct perf_event_attr attr;
    int core; /* an index into the machine's core types, or SOFTWARE */
    int weight;
};

struct resolved_event {
    char name[MAX_EVENT_NAME];
    const char *role;
    bool from_recipe;
    bool always_occurs;   /* in a trial's work, so that a count of 0 there shows a dead counter */
    bool has_silent_term; /* it is a sum, and one of its terms read 0 in the trial */
    struct term terms[MAX_TERMS];
    size_t term_count;
};

/* What a PAPI preset is made of, by libpfm4's names. */
struct preset {
    char names[MAX_TERMS][MAX_EVENT_NAME];
    int weights[MAX_TERMS];
    size_t count;
};

struct resolver {
    const struct machine *machine;
    enum domain domain;
    /* NULL in a program that does not link PAPI. */
    bool (*expand_preset)(const char *name, struct preset *, struct error *);
};

/* Opens nothing. The error's kind is ERROR_UNKNOWN_NAME for a name that is no event, and
 * ERROR_BAD_REQUEST for one that is malformed. */
bool event_resolve(const struct resolver *resolver, const char *name, struct resolved_event *event,
                   struct error *error);

/* Whether it has several terms on one type of core. */
bool event_is_sum(const struct resolved_event *event);

/* Whether a name is a raw code, as in r81d0. */
bool event_is_raw(const char *name);

/* A generic event of the kernel's, on one type of core. */
struct term term_generic(const struct machine *machine, int core, uint32_t type, uint64_t config,
                         enum domain domain);

/* As reports show it, such as "-2*cpu_atom/NAME/". */
enum { MAX_TERM_TEXT = MAX_EVENT_NAME + 96 };
void term_describe(const struct term *term, const struct machine *machine, char *text);
