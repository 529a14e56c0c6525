#include "counters/sim/model/cpu/sharing.h"

#include "counters/sim/model/cpu/costs.h"

enum {
    SAMPLE_PERIOD = 127, /* records; a prime, so as not to fall in step with a loop */
    MOST_HEAT = 15,
    CONTENDED_TURNS = 3,
    SCANNED_BATCHES = 64,   /* after a sample has fallen on a contended line */
    RECENT_BATCHES = 8,     /* within which a writer counts as still writing */
    HOLD_INSTRUCTIONS = 16, /* for which a core keeps a line that it has just won */
    MOST_PENDING = 1 << 24,
    TRUE_SHARING = 1U << 16, /* above an origin, in the list of sharing misses */
};

static uint32_t index_of(uint32_t low) {
    return (low / SIM_LINE ^ low / SIM_LINE / SHARED_LINES) % SHARED_LINES;
}

static uint32_t *progress_of(struct shared_lines *shared, uint32_t id) {
    return &shared->progress[id % SHARER_SLOTS].value;
}

static bool is_shareable(uint32_t high) {
    return kind_of(high) == RECORD_LOAD || kind_of(high) == RECORD_STORE;
}

static void sample(struct sharer *sharer, uint32_t low, uint32_t high) {
    uint32_t key = line_key(low, high), index = index_of(low), id = sharer->id;
    struct shared_line *line = &sharer->shared->lines[index];
    bool writes = kind_of(high) == RECORD_STORE;
    if (line->key != key) {
        if (writes && line->heat)
            line->heat--;
        else if (writes)
            *line = (struct shared_line){.key = key, .last_sharer = id, .last_wrote = true};
        return;
    }
    if (writes && line->heat < MOST_HEAT) line->heat++;
    if (line->last_sharer != id && (writes || line->last_wrote)) {
        if (line->turns < CONTENDED_TURNS) line->turns++;
        line->last_sharer = id;
        line->last_wrote = writes;
    } else if (writes && !line->last_wrote) {
        line->last_wrote = true;
    }
    if (line->turns < CONTENDED_TURNS) return;
    sharer->batches_to_scan = SCANNED_BATCHES;
    if (sharer->keys[index] == key) return;
    sharer->keys[index] = key;
    sharer->watches[index] = (struct watch){.writes_seen = line->writes};
}

/* Takes in what other threads have written since this one last looked. */
static void catch_up(struct sharer *sharer, uint32_t index) {
    struct shared_lines *shared = sharer->shared;
    const struct shared_line *line = &shared->lines[index];
    struct watch *watch = &sharer->watches[index];
    watch->batch_number = sharer->batch_number;
    watch->own_bytes = watch->own_writes = 0;
    uint32_t writes = line->writes, added = writes - watch->writes_seen;
    watch->writes_seen = writes;
    if (line->key != sharer->keys[index] || added > INT32_MAX) {
        watch->pending = 0;
        return;
    }
    struct line_writer other = line->writers[line->writers[0].sharer == sharer->id];
    uint32_t pending = watch->pending + added;
    bool still_writing = *progress_of(shared, other.sharer) - other.progress < RECENT_BATCHES;
    watch->pending = !still_writing ? added > 0 : pending < MOST_PENDING ? pending : MOST_PENDING;
    watch->other_bytes = other.bytes;
}

static void publish(struct sharer *sharer, uint32_t index) {
    struct shared_lines *shared = sharer->shared;
    struct shared_line *line = &shared->lines[index];
    struct watch *watch = &sharer->watches[index];
    uint32_t id = sharer->id;
    if (!watch->own_bytes || line->key != sharer->keys[index]) return;
    __atomic_fetch_add(&line->writes, watch->own_writes, __ATOMIC_RELAXED);
    watch->writes_seen += watch->own_writes;
    if (line->writers[0].sharer != id) line->writers[1] = line->writers[0];
    line->writers[0] = (struct line_writer){watch->own_bytes, id, *progress_of(shared, id)};
}

/* Lists the batch's sharing misses, each as an origin with or without TRUE_SHARING. */
__attribute__((always_inline)) static inline size_t scan(struct sharer *sharer,
                                                         const struct shared_mappings *mappings,
                                                         struct batch *batch, uint32_t *found) {
    uint32_t *accessed = batch->scratch;
    size_t count = 0, accessed_count = 0;
    for (size_t i = 0; i < batch->record_count; i++) {
        struct record_halves record =
            mappings ? shared_mappings_place(mappings, batch->records[i]) : batch->records[i];
        uint32_t low = record.low, high = record.high, index = index_of(low);
        if (sharer->keys[index] != line_key(low, high) || !is_shareable(high)) continue;
        struct watch *watch = &sharer->watches[index];
        if (watch->batch_number != sharer->batch_number) {
            catch_up(sharer, index);
            accessed[accessed_count++] = index;
        }
        uint32_t now = (uint32_t)batch_time(batch, i);
        if (watch->pending && now - watch->missed_at >= HOLD_INSTRUCTIONS) {
            watch->pending--;
            watch->missed_at = now;
            found[count++] = 2 * i | (watch->other_bytes & bytes_of(low, high) ? TRUE_SHARING : 0);
        }
        if (kind_of(high) != RECORD_STORE) continue;
        watch->own_bytes |= bytes_of(low, high);
        if (now - watch->wrote_at < HOLD_INSTRUCTIONS) continue;
        watch->own_writes++;
        watch->wrote_at = now;
    }
    for (size_t i = 0; i < accessed_count; i++) publish(sharer, accessed[i]);
    return count;
}

/* The line comes from the other core, which counts as a miss of L2 and a hit in the LLC. */
static void merge(struct batch *batch, const uint32_t *found, size_t count) {
    struct miss *from = batch->misses + batch->miss_count, *to = from + count;
    batch->miss_count += count;
    while (count--) {
        uint16_t origin = (uint16_t)found[count];
        while (from > batch->misses && from[-1].origin > origin) *--to = *--from;
        *--to = (struct miss){
            .origin = origin,
            .evidence = ACCESS_MISSED_L1 | ACCESS_MISSED_L2 |
                        (found[count] & TRUE_SHARING ? ACCESS_TRUE_SHARING : ACCESS_FALSE_SHARING),
            .cost = LATENCY_OTHER_CORE,
            .counted = COUNTS_L1_MISS | COUNTS_L2_MISS | COUNTS_SHARING_MISS};
    }
}

void sharing_play(struct sharer *sharer, struct batch *batch) {
    ++*progress_of(sharer->shared, sharer->id);
    sharer->batch_number++;

    size_t next = sharer->next_sample;
    for (; next < batch->record_count; next += SAMPLE_PERIOD)
        if (is_shareable(batch->records[next].high))
            sample(sharer, batch->records[next].low, batch->records[next].high);
    sharer->next_sample = next - batch->record_count;

    if (sharer->batches_to_scan == 0) return;
    sharer->batches_to_scan--;
    merge(batch, batch->keys, scan(sharer, NULL, batch, batch->keys));
}

/* A process that only maps a file such as a locale's cache leaves the run's table alone. */
static void join(struct sharer *sharer, struct shared_mappings *mappings) {
    if (!mappings->sharer_id)
        mappings->sharer_id = __atomic_add_fetch(&mappings->lines->last_id, 1, __ATOMIC_RELAXED);
    sharer->shared = mappings->lines;
    sharer->id = mappings->sharer_id;
}

void sharing_play_mappings(struct sharer *sharer, struct shared_mappings *mappings,
                           struct batch *batch) {
    size_t next = sharer->next_sample;
    for (; next < batch->record_count; next += SAMPLE_PERIOD) {
        struct record_halves record = shared_mappings_place(mappings, batch->records[next]);
        if (!is_shareable(record.high)) continue;
        join(sharer, mappings);
        sample(sharer, record.low, record.high);
    }
    sharer->next_sample = next - batch->record_count;
    if (!sharer->id) return;

    ++*progress_of(sharer->shared, sharer->id);
    sharer->batch_number++;
    if (sharer->batches_to_scan == 0) return;
    sharer->batches_to_scan--;
    merge(batch, batch->keys, scan(sharer, mappings, batch, batch->keys));
}

void sharing_pause(struct sharer *sharer) {
    if (sharer->id) *progress_of(sharer->shared, sharer->id) += RECENT_BATCHES;
}
