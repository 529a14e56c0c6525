/* The pointer chases of --doctor, each sized to live in one level of the memory hierarchy, and what
 * true counters read for them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum level { LEVEL_L1D, LEVEL_L2, LEVEL_LLC, LEVEL_MEMORY, CACHE_LEVELS = LEVEL_MEMORY, LEVELS };

/* The sizes of the data caches; 0 for a level that is absent or unknown. */
struct caches {
    uint64_t bytes[CACHE_LEVELS];
};

struct caches caches_of_cpu(int cpu);
struct caches caches_of_geometry(const char *geometry);

struct chase {
    enum level level;      /* the first that holds the whole ring */
    uint64_t lines, loads; /* 0 if no ring both fits this level and overflows the one before */
    bool llc_is_known;     /* it is clear whether the ring's loads reach the LLC, and miss it */
};

struct chase chase_for(enum level level, const struct caches *caches);

/* What a source's cache events include besides the program's own loads. */
enum traffic {
    ONLY_LOADS,
    WITH_SPECULATION, /* and perhaps page-table walks, prefetches and write-backs */
};

struct range {
    double least, most;
};

/* The count for each load of default_events[event], and a level's hit rate from 0 to 1. Both return
 * false where the chase has no known answer. */
bool chase_expects_count(const struct chase *chase, size_t event, enum traffic traffic,
                         struct range *range);
bool chase_expects_hits(const struct chase *chase, enum level level, enum traffic traffic,
                        struct range *range);

/* Indexes into default_events. */
static inline size_t accesses_of(enum level level) {
    return 1 + 2 * (size_t)level;
}

static inline size_t misses_of(enum level level) {
    return 2 + 2 * (size_t)level;
}
