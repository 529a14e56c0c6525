/* libpapitree: papitree's counts and rates, for a program to take of itself or of the machine.
 *
 *     struct papitree_error error;
 *     papitree_meter *meter = papitree_open(PAPITREE_THREAD, "cache", PAPITREE_USER, &error);
 *     if (!meter || !papitree_start(meter, &error)) ...error.cause says why...
 *     work();
 *     papitree_stop(meter);
 *     double hit_rate = papitree_total(meter, "l1d-hit").value;
 *     papitree_close(meter);
 *
 * Nothing here prints, exits, or touches signals or the program's own PAPI. Any number of meters
 * may exist, in any threads, but only one thread at a time may use each. */
#ifndef PAPITREE_H
#define PAPITREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct papitree_meter papitree_meter;

enum papitree_scope {
    PAPITREE_THREAD, /* the thread that calls papitree_start */
    PAPITREE_TREE,   /* every thread of this process, and all that they go on to make */
    PAPITREE_SYSTEM  /* everything on every online CPU */
};

/* The processor modes in which to count. */
enum papitree_domain { PAPITREE_USER, PAPITREE_KERNEL, PAPITREE_ALL };

/* Filled in by a call that fails. Pass NULL to do without. */
struct papitree_error {
    int code;         /* an errno value, or 0 where none applies */
    char cause[512];  /* one line */
    char remedy[512]; /* one line, or empty */
};

enum papitree_state {
    PAPITREE_EXACT,
    PAPITREE_ESTIMATED,  /* scaled up from the part of the time that it was on a counter */
    PAPITREE_PARTIAL,    /* some of the work is missing from it */
    PAPITREE_NOT_COUNTED /* there is no figure */
};

struct papitree_figure {
    double value;       /* a count or a rate (0.98 for a hit rate of 98%); NaN if not counted */
    uint64_t count;     /* a count with all its digits; 0 for a rate, and if not counted */
    double coverage;    /* the part that was really observed, from 0 to 1; NaN if partial */
    const char *reason; /* why it is partial or not counted, else NULL; the meter owns it */
    enum papitree_state state;
};

/* A meter that is not yet counting, or NULL. `events` is a list as `papitree -e` takes it, but
 * without PAPI's presets; NULL means "cache". */
papitree_meter *papitree_open(enum papitree_scope scope, const char *events,
                              enum papitree_domain domain, struct papitree_error *error);

/* The same, for everything on one CPU. */
papitree_meter *papitree_open_cpu(int cpu, const char *events, enum papitree_domain domain,
                                  struct papitree_error *error);

/* Counts from zero, whether or not the meter has counted before. */
bool papitree_start(papitree_meter *meter, struct papitree_error *error);

/* Takes a reading, and goes on counting. Does nothing to a meter that is not counting. */
void papitree_read(papitree_meter *meter);

/* Takes a last reading, and gives the counters back to the kernel. */
void papitree_stop(papitree_meter *meter);

/* Frees the meter, counting or not. NULL is allowed. */
void papitree_close(papitree_meter *meter);

/* An event or a rate by name, in any letter case: from the start to the latest reading, or between
 * the latest two. A name that the meter doesn't have is not counted. */
struct papitree_figure papitree_total(const papitree_meter *meter, const char *name);
struct papitree_figure papitree_interval(const papitree_meter *meter, const char *name);

/* The meter's events and then its rates, from index 0; NULL after the last. */
const char *papitree_name(const papitree_meter *meter, size_t index);

/* Lines worth showing to a user, such as a cache level that this CPU can't count; the same way. */
const char *papitree_notice(const papitree_meter *meter, size_t index);

/* What the cache events mean on this CPU, such as "Intel retired loads"; NULL without any. */
const char *papitree_recipe(const papitree_meter *meter);

/* Of the library that is running, such as "1.2.3". */
const char *papitree_version(void);

#ifdef __cplusplus
}
#endif

#endif
