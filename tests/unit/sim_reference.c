/* The reference model. It shares no code and no constant with the real one. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/hash_table.h"
#include "base/memory.h"
#include "tests/unit/sim_subject.h"

/* Each way remembers when it was last used. */
struct plain_cache {
    struct sim_level shape;
    struct way {
        uint64_t name, used_at;
    } * ways;
    uint64_t now;
};

struct plain_page {
    uint64_t number, frame;
    bool present;
    UT_hash_handle hh;
};

struct reference {
    struct model_config config;
    uint64_t first_stack_pointer;
    struct plain_cache levels[SIM_LEVELS], first_tlb, second_tlb;
    struct plain_page *pages;
    struct {
        uint64_t page, lines;
    } streams[64];
    struct {
        uint32_t address;
        int32_t step;
    } strides[TAG_SITES];
    uint64_t start, l2_missed_at, llc_missed_at, walked_at, last_missed_line, last_line;
};

struct access {
    enum record_kind kind;
    uint64_t address, time;
    unsigned size, site;
    bool chained, chain_follows;
};

struct outcome {
    bool counted[SIM_COUNTS];
    unsigned cost, tlb_cost;
};

static struct plain_cache cache_create(struct sim_level shape) {
    return (struct plain_cache){shape, xcalloc((size_t)shape.sets * shape.ways, sizeof(struct way)),
                                0};
}

static bool hits(struct plain_cache *cache, uint64_t index, uint64_t name) {
    struct way *set = cache->ways + index % cache->shape.sets * cache->shape.ways, *chosen = set;
    for (struct way *way = set; way < set + cache->shape.ways && chosen->name != name; way++)
        if (way->name == name || way->used_at < chosen->used_at) chosen = way;
    bool hit = chosen->name == name;
    *chosen = (struct way){name, ++cache->now};
    return hit;
}

struct reference *reference_create(struct model_config config, uint64_t first_stack_pointer) {
    struct reference *reference = xcalloc(1, sizeof *reference);
    reference->config = config;
    reference->first_stack_pointer = first_stack_pointer;
    for (int i = 0; i < SIM_LEVELS; i++) reference->levels[i] = cache_create(config.levels[i]);
    reference->first_tlb = cache_create((struct sim_level){64, 1});
    reference->second_tlb = cache_create((struct sim_level){128, 16});
    reference->start = 1000;
    return reference;
}

void reference_destroy(struct reference *reference) {
    struct plain_page *page = reference->pages;
    HASH_CLEAR(hh, reference->pages);
    for (struct plain_page *next; page; page = next) {
        next = page->hh.next;
        free(page);
    }
    for (int i = 0; i < SIM_LEVELS; i++) free(reference->levels[i].ways);
    free(reference->first_tlb.ways);
    free(reference->second_tlb.ways);
    free(reference);
}

static struct plain_page *find_page(const struct reference *reference, uint64_t number) {
    struct plain_page *page;
    HASH_FIND(hh, reference->pages, &number, sizeof number, page);
    return page;
}

static struct plain_page *page_of(struct reference *reference, uint64_t line) {
    struct plain_page *page = find_page(reference, line / 64);
    if (page) return page;
    page = xcalloc(1, sizeof *page);
    page->number = line / 64;
    page->frame = (uint32_t)(HASH_COUNT(reference->pages) * 0x9e3779b1) >> 12;
    for (uint64_t distance = 16; distance > 0; distance--) {
        const struct plain_page *above = find_page(reference, page->number + distance);
        const struct plain_page *below = find_page(reference, page->number - distance);
        if (above) page->frame = (above->frame - distance) % (1 << 20);
        if (below) page->frame = (below->frame + distance) % (1 << 20);
    }
    HASH_ADD(hh, reference->pages, number, sizeof page->number, page);
    return page;
}

static bool line_hits(struct reference *reference, int level, uint64_t line) {
    return hits(&reference->levels[level], page_of(reference, line)->frame * 64 + line % 64, line);
}

/* How many bytes apart the lines are that a prefetcher fetches, or 0 if it missed this one. */
static unsigned predicted_step(struct reference *reference, const struct access *access,
                               uint64_t address) {
    __typeof__(*reference->strides) *stride = &reference->strides[access->site];
    int64_t step = (int32_t)(address - stride->address), last = stride->step;
    bool creeps = labs(step) < 128 && labs(last) < 128 && last != 0 && (step < 0) == (last < 0);
    stride->address = address;
    stride->step = (int32_t)step;

    const struct plain_page *page = page_of(reference, address / 64);
    __typeof__(*reference->streams) *stream =
        &reference->streams[(uint32_t)(page->frame * 0x9e3779b1) >> 26];
    unsigned line = address / 64 % 64;
    if (stream->page != page->number || (stream->lines >> line & 1)) stream->lines = 0;
    stream->page = page->number;
    stream->lines |= 1ULL << line;
    if (line >= 2 && (stream->lines >> (line - 2) & 3) == 3) return 64;
    if (line < 62 && (stream->lines >> (line + 1) & 3) == 3) return 64;
    return (creeps || step == last) && labs(step) <= 2048 ? labs(step) : 0;
}

static unsigned overlapped(unsigned latency, uint64_t gap, unsigned parallel) {
    return latency * MAX(MIN(gap, 128), 128 / parallel) / 128;
}

/* Returns the cost, and says whether it is a demand miss that others wait for. */
static unsigned miss_l2(struct reference *reference, const struct access *access, uint64_t address,
                        struct outcome *outcome, bool *dependent) {
    bool memory = !line_hits(reference, 2, address / 64);
    unsigned latency = memory ? 250 : 50, transfer = memory ? 16 : 8;
    unsigned step = predicted_step(reference, access, address), in_reach = latency * step / 2048;
    if (step || access->kind == RECORD_HINT) {
        outcome->counted[SIM_PREFETCHED_LINES] = true;
        return MAX(transfer, !step             ? latency / 8
                             : access->chained ? in_reach
                                               : MIN(in_reach, latency / 8));
    }
    uint64_t gap = access->time - (memory ? reference->llc_missed_at : reference->l2_missed_at);
    outcome->counted[SIM_L2_MISSES] = true;
    outcome->counted[SIM_LLC_MISSES] |= memory;
    reference->l2_missed_at = access->time;
    if (memory) reference->llc_missed_at = access->time;
    *dependent = access->chained || access->chain_follows;
    return *dependent ? latency : MAX(transfer, overlapped(latency, gap, 8));
}

static void play_cpu_line(struct reference *reference, const struct access *access,
                          uint64_t address, struct outcome *outcome) {
    uint64_t line = address / 64;
    if (64 % reference->levels[0].shape.sets ? line_hits(reference, 0, line)
                                             : hits(&reference->levels[0], line, line))
        return;
    outcome->counted[SIM_L1_MISSES] = true;
    struct plain_page *page = page_of(reference, line);
    for (uint64_t zeroed = 0; zeroed < 64 && !page->present; zeroed++)
        for (int level = 1; level < SIM_LEVELS; level++)
            line_hits(reference, level, page->number * 64 + zeroed);
    page->present = true;

    bool dependent = access->chained;
    uint64_t physical = page->frame * 64 + line % 64;
    unsigned cost = dependent && physical - reference->last_missed_line + 1 > 2 ? 10 : 2;
    reference->last_missed_line = physical;
    if (!line_hits(reference, 1, line))
        cost = miss_l2(reference, access, address, outcome, &dependent);
    outcome->cost = MAX(outcome->cost, cost);

    if (hits(&reference->first_tlb, page->frame, page->number)) return;
    unsigned tlb_cost = dependent ? 7 : 1;
    if (!hits(&reference->second_tlb, page->frame, page->number)) {
        tlb_cost += dependent ? 40 : overlapped(40, access->time - reference->walked_at, 2);
        reference->walked_at = access->time;
        outcome->counted[SIM_TLB_MISSES] = true;
    }
    outcome->tlb_cost = MAX(outcome->tlb_cost, tlb_cost);
}

static void play_lru_line(struct reference *reference, uint64_t line, struct outcome *outcome) {
    for (int level = 0; level < SIM_LEVELS && !hits(&reference->levels[level], line, line); level++)
        outcome->counted[SIM_L1_MISSES + level] = true;
}

static void play(struct reference *reference, struct access access, uint64_t *counts) {
    bool cpu = reference->config.kind == MODEL_CPU, prefetch = access.kind == RECORD_HINT;
    if (cpu && reference->first_stack_pointer - access.address < 100 << 20)
        access.address -= reference->first_stack_pointer % 4096;
    struct outcome outcome = {.counted[SIM_ACCESSES] = true};
    for (uint64_t at = access.address; at / 64 <= (access.address + access.size - 1) / 64; at += 64)
        if (cpu)
            play_cpu_line(reference, &access, at, &outcome);
        else if (!prefetch)
            play_lru_line(reference, at / 64, &outcome);
    for (int i = 0; i < SIM_COUNTS; i++)
        counts[i] += outcome.counted[i] && (!prefetch || i == SIM_PREFETCHED_LINES);
    bool chain_step = access.chained && access.address / 64 != reference->last_line;
    reference->last_line = access.address / 64;
    unsigned hit_cost = chain_step ? 4 : 1;
    if (cpu) counts[SIM_COST] += (prefetch ? 0 : hit_cost) + outcome.cost + outcome.tlb_cost;
    counts[SIM_MISS_COST] += outcome.cost + outcome.tlb_cost;
}

void reference_play(struct reference *reference, const uint64_t *slots, size_t count,
                    uint64_t *counts) {
    uint64_t records[2048];
    size_t record_count = 0;
    reference->last_line = 0;
    for (size_t i = 0; i < count; i++)
        if (slots[i]) records[record_count++] = slots[i];
    for (size_t i = 0; i < record_count; i++) {
        unsigned tag = records[i] >> RECORD_TAG_SHIFT;
        struct access access = {.kind = tag >> TAG_KIND_SHIFT & 3,
                                .address = records[i] % (1ULL << RECORD_TAG_SHIFT),
                                .time = reference->start + i * (count * 256 / record_count) / 256,
                                .size = record_sizes[tag % RECORD_SIZE_CLASSES],
                                .site = tag >> TAG_SITE_SHIFT,
                                .chained = tag & TAG_CHAINED};
        for (size_t next = i + 1; next <= i + 8 && next < record_count; next++)
            access.chain_follows |= (records[next] & chained_record) &&
                                    (uint32_t)records[next] / 64 == (uint32_t)records[i] / 64;
        play(reference, access, counts);
    }
    reference->start += count;
    counts[SIM_INSTRUCTIONS] += count;
}
