#include "counters/sim/model/cpu/explain.h"

/* The line of one miss in FOLLOW_PERIOD is followed, for at most MOST_STAYS times as long as an
 * unused line stays in L1. */
enum { FOLLOW_PERIOD = 7, MOST_STAYS = 4 };

/* Following lines means looking at every access, so it is done only during the first part of each
 * cycle. These are in misses of L1. */
enum { CYCLE = 32768, FOLLOWING = 4096 };

/* Whether a fully associative cache would have held a line that missed. That cache has only half
 * the lines, so that a working set which barely fits is not taken for a conflict. */
static bool would_have_hit(struct shadow_line *shadow, int bits, uint32_t *arrivals,
                           const struct cache *cache, uint32_t key) {
    struct shadow_line *line = &shadow[key * 0x9e3779b1 >> (32 - bits)];
    if (line->key == key && *arrivals - line->arrival < cache->sets * cache->ways / 2) return true;
    *line = (struct shadow_line){key, ++*arrivals};
    return false;
}

/* A miss is judged at the last of L1 and L2 that it missed. */
static void find_conflict(struct explainer *explainer, const struct batch *batch,
                          const struct core_caches *caches, struct miss *miss) {
    uint64_t address = batch_address(batch, miss->origin);
    uint32_t key = line_key(address, address >> 32);
    bool conflict = would_have_hit(explainer->l1_shadow, L1_SHADOW_BITS, &explainer->arrivals[0],
                                   &caches->l1, key);
    if (miss->evidence & ACCESS_MISSED_L2)
        conflict = would_have_hit(explainer->l2_shadow, L2_SHADOW_BITS, &explainer->arrivals[1],
                                  &caches->l2, key);
    if (conflict) miss->evidence |= ACCESS_SET_CONFLICT;
}

/* Identifies an address's line in `followed_lines`. Never 0, which stands for no line. */
static uint32_t name_of(uint32_t low) {
    return low | (SIM_LINE - 1);
}

static void note_uses(struct explainer *explainer, const struct batch *batch, size_t from,
                      size_t to) {
#pragma GCC unroll 4
    for (size_t i = from; i < to; i++) {
        uint32_t low = batch->records[i].low, offset = low / SIM_LINE % LINES_PER_PAGE;
        if (__builtin_expect(explainer->followed_lines[offset] != name_of(low), 1)) continue;
        if (kind_of(batch->records[i].high) == RECORD_HINT) continue;
        explainer->followed[offset].bytes |= bytes_of(low, batch->records[i].high);
        explainer->followed[offset].idle = 0;
    }
}

/* Ages the line that is followed at this miss's offset, and may follow this one in its place. */
static void follow(struct explainer *explainer, const struct batch *batch,
                   const struct core_caches *caches, const struct miss *miss) {
    const struct cache *l1 = &caches->l1;
    uint32_t low = batch->records[miss->origin / 2].low,
             high = batch->records[miss->origin / 2].high;
    uint32_t address = low + miss->origin % 2 * SIM_LINE,
             offset = address / SIM_LINE % LINES_PER_PAGE;
    uint32_t stay = l1->sets * l1->ways / LINES_PER_PAGE,
             *name = &explainer->followed_lines[offset];
    struct followed_line *line = &explainer->followed[offset];
    if (*name) {
        if (*name != name_of(address) && ++line->idle < stay && ++line->age < MOST_STAYS * stay)
            return;
        explainer->bytes_used[line->site] = count_bits(line->bytes);
        *name = 0;
    }
    /* Uses are noted only in an access's first line, so a straddle's second can't be measured. */
    if (miss->origin % 2 ||
        (++explainer->misses % FOLLOW_PERIOD && explainer->bytes_used[site_of(high)]))
        return;
    *name = name_of(address);
    *line = (struct followed_line){.site = site_of(high)};
}

static void follow_lines(struct explainer *explainer, const struct batch *batch,
                         const struct core_caches *caches) {
    size_t record = 0;
    for (size_t i = 0; i < batch->miss_count; i++) {
        note_uses(explainer, batch, record, batch->misses[i].origin / 2);
        record = batch->misses[i].origin / 2;
        follow(explainer, batch, caches, &batch->misses[i]);
    }
    note_uses(explainer, batch, record, batch->record_count);
}

void explain_batch(struct explainer *explainer, struct batch *batch,
                   const struct core_caches *caches) {
    for (size_t i = 0; i < batch->miss_count; i++)
        find_conflict(explainer, batch, caches, &batch->misses[i]);
    if (explainer->into_cycle < FOLLOWING) follow_lines(explainer, batch, caches);
    explainer->into_cycle += batch->miss_count;
    if (explainer->into_cycle < CYCLE) return;
    explainer->into_cycle = 0;
    for (size_t i = 0; i < LINES_PER_PAGE; i++) explainer->followed_lines[i] = 0;
}
