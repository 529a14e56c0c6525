/* The counters behind a running meter: one for each thread or CPU that it covers. */
#pragma once

#include "counters/source.h"

struct probe {
    struct counter *counter;
    struct reading *first, *latest; /* one for each event; both in the allocation of `first` */
};

struct probes {
    struct source *source;
    struct probe *items;
    size_t count;
    const char *gap; /* why they may miss some of the work, or NULL */
};

/* Each fills an empty set, which stays empty on failure. */
bool probes_attach_thread(struct probes *probes, struct error *error);
bool probes_attach_tree(struct probes *probes, struct error *error);
bool probes_attach_cpus(struct probes *probes, const int *cpus, size_t count, struct error *error);

/* Makes this moment their zero, which leaves out the work of attaching them. */
void probes_zero(struct probes *probes);

/* Sets a count for each event in both arrays: since the zero, and since the last read. */
void probes_read(struct probes *probes, struct count *totals, struct count *interval);

void probes_release(struct probes *probes);
