/* The counters behind a running meter: one for each thread or CPU that it covers. */
#pragma once

#include "counters/source.h"

struct attachment {
    struct counter *counter;
    struct reading *first, *latest; /* one for each event; both in the allocation of `first` */
};

struct attachments {
    struct source *source;
    struct attachment *items;
    size_t count;
    const char *gap; /* why they may miss some of the work, or NULL */
};

/* Each opens counters into a `set` that has none, and leaves it with none on failure. */
bool attachments_for_thread(struct attachments *set, struct error *error);
bool attachments_for_tree(struct attachments *set, struct error *error);
bool attachments_for_cpus(struct attachments *set, const int *cpus, size_t count,
                          struct error *error);

/* Takes the first readings, from which totals are measured. That leaves out the work of attaching.
 */
void attachments_zero(struct attachments *set);

/* Sets a count for each event in both arrays: since attachments_zero, and since the last read. */
void attachments_read(struct attachments *set, struct count *totals, struct count *interval);

void attachments_release(struct attachments *set);
