/* One set-associative cache with true LRU replacement. */
#pragma once

#include "counters/sim/model/model.h"

enum { LINES_PER_PAGE = 64 };

/* A set is `stride` tags, the most recently used first, with 0 in an empty way. Vector code also
 * moves tags through the spare lanes beyond `ways`, where they count as evicted. */
struct cache {
    uint32_t *tags;
    uint32_t sets, ways, stride;
    uint64_t reciprocal; /* (2^64 - 1) / sets, to divide by multiplying */
};

/* L1 and L2. Under the lru model a process has one pair, and otherwise each thread has. */
struct core_caches {
    struct cache l1, l2;
    uint32_t latest[LINES_PER_PAGE]; /* for list_changes in stages.h */
};

/* What to look up, in order. Entry N is in set `sets[N] & set_mask`. */
struct lookups {
    const uint32_t *sets, *tags;
    uint32_t set_mask;
    size_t count;
};

static inline uint32_t cache_stride(struct sim_level shape) {
    return (shape.ways + 7) / 8 * 8;
}

/* A multiple of the line size, so that caches can lie one after another. */
static inline size_t cache_size(struct sim_level shape) {
    size_t size = (size_t)shape.sets * cache_stride(shape) * sizeof(uint32_t);
    return (size + SIM_LINE - 1) / SIM_LINE * SIM_LINE;
}

static inline struct cache cache_at(void *memory, struct sim_level shape) {
    return (struct cache){memory, shape.sets, shape.ways, cache_stride(shape),
                          UINT64_MAX / shape.sets};
}

/* `line` modulo the number of sets. */
static inline uint32_t cache_set(const struct cache *cache, uint32_t line) {
    uint64_t fraction = (cache->reciprocal + 1) * line;
    return (uint32_t)(((unsigned __int128)fraction * cache->sets) >> 64);
}

/* The way that holds a tag, or NULL. This does not count as a use of the line. */
static inline uint32_t *cache_find(const struct cache *cache, uint32_t set, uint32_t tag) {
    uint32_t *ways = cache->tags + (size_t)set * cache->stride;
    for (uint32_t way = 0; way < cache->ways; way++)
        if (ways[way] == tag) return ways + way;
    return NULL;
}

/* The way that becomes empty is the next to be filled. */
static inline void cache_evict(const struct cache *cache, uint32_t set, uint32_t tag) {
    uint32_t *way = cache_find(cache, set, tag);
    if (!way) return;
    typedef uint32_t four_tags __attribute__((vector_size(16), aligned(4), may_alias));
    const uint32_t *last = cache->tags + (size_t)set * cache->stride + cache->ways - 1;
    for (; last - way >= 4; way += 4) *(four_tags *)way = *(const four_tags *)(way + 1);
    for (; way < last; way++) way[0] = way[1];
    *way = 0;
}

struct set_and_tag {
    uint32_t set, tag;
};

/* Divides a virtual line number by the number of sets. With 1,024 sets or more, no two lines of a
 * 47-bit address space get the same result. With fewer, the quotient's upper bits are hashed in. */
static inline struct set_and_tag cache_divide(const struct cache *cache, uint64_t line) {
    uint64_t quotient = (uint64_t)(((unsigned __int128)line * cache->reciprocal) >> 64);
    uint64_t set = line - quotient * cache->sets;
    bool short_by_one = set >= cache->sets;
    quotient += short_by_one;
    return (struct set_and_tag){(uint32_t)set - (short_by_one ? cache->sets : 0),
                                (uint32_t)(quotient + (quotient >> 32) * 0x9e3779b1 + 1)};
}
