/* A cache model under test, and a plain reference to hold it against. */
#pragma once

#include "counters/sim/model/model.h"

enum { SUBJECT_THREADS = 3 };
static const uint64_t subject_stack = 0x7ffc00000a30;

struct subject {
    struct model_config config;
    struct model_process *process;
    struct model_thread *threads[SUBJECT_THREADS];
    struct model_tally tallies[SUBJECT_THREADS];
};

/* Its first thread is made at once, and the others when they first play. */
struct subject subject_create(struct model_config config, uint64_t first_stack_pointer);
void subject_destroy(struct subject *subject);

/* Each slot is one instruction: its record, or 0 if it has none. A sample's index is its slot's. */
void subject_play(struct subject *subject, int thread, const uint64_t *slots, size_t count,
                  struct model_sampler *sampler);

/* RECORD_HINT makes a prefetch. */
static inline uint64_t make_record(enum record_kind kind, uint64_t address, unsigned size,
                                   unsigned site) {
    unsigned size_field = kind == RECORD_HINT ? HINT_PREFETCH : record_size_class(size);
    uint64_t tag = size_field | kind << TAG_KIND_SHIFT | site << TAG_SITE_SHIFT;
    return tag << RECORD_TAG_SHIFT | address;
}

static inline uint64_t make_hint(enum record_hint hint, uint64_t address) {
    return (uint64_t)(RECORD_HINT << TAG_KIND_SHIFT | hint) << RECORD_TAG_SHIFT | address;
}

static const uint64_t chained_record = (uint64_t)TAG_CHAINED << RECORD_TAG_SHIFT;

/* One thread of either model as docs/model.md describes it, an access at a time. It knows no memory
 * events and no hints but prefetches, and its LLC must have fewer than 16,384 sets. */
struct reference *reference_create(struct model_config config, uint64_t first_stack_pointer);
void reference_destroy(struct reference *reference);

/* Plays up to 2,048 slots of one instruction each. */
void reference_play(struct reference *reference, const uint64_t *slots, size_t count,
                    uint64_t *counts);
