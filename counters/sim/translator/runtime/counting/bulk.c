/* Records the instructions that make many accesses: those with a rep prefix, and gathers. */
#include "counters/sim/translator/runtime/counting/counting.h"

static struct bulk_access unpack(uint32_t exit) {
    struct bulk_access access;
    __builtin_memcpy(&access, &exit, sizeof access);
    return access;
}

static void append(struct thread *thread, uint64_t address, unsigned size_class,
                   enum record_kind kind, unsigned site, uint32_t position) {
    if (records_before(thread->cursor) >= thread->profile.batch_instructions) journal_flush(thread);
    uint64_t tag = size_class << TAG_SIZE_SHIFT | kind << TAG_KIND_SHIFT |
                   (site % TAG_SITES) << TAG_SITE_SHIFT;
    uint64_t *record = thread_journal(thread) + records_before(thread->cursor);
    if (thread->process->settings.sampled_count >= 0)
        *(uint32_t *)((char *)record + JOURNAL_TO_MARKS) = position;
    *record = (address & ((1ULL << RECORD_TAG_SHIFT) - 1)) | tag << RECORD_TAG_SHIFT;
    thread->cursor += RECORD_SIZE;
}

/* The bytes that one operand has still to be recorded for. */
struct span {
    uint64_t start, end;
    enum record_kind kind;
};

/* Takes the part of the span that lies in its next line. */
static void append_line(struct thread *thread, struct span *span, bool backwards, unsigned site,
                        uint32_t position) {
    uint64_t line = (backwards ? span->end - 1 : span->start) & -SIM_LINE;
    uint64_t start = span->start > line ? span->start : line;
    uint64_t end = span->end < line + SIM_LINE ? span->end : line + SIM_LINE;
    *(backwards ? &span->end : &span->start) = backwards ? start : end;
    unsigned size_class = record_size_class((unsigned)(end - start));
    uint64_t last_start = line + SIM_LINE - record_sizes[size_class];
    append(thread, start < last_start ? start : last_start, size_class, span->kind, site, position);
}

/* Each round is an access, but all that follow the first in a line hit, so they are only counted.
 */
static uint64_t record_rounds(struct thread *thread, uint32_t exit, uint32_t position) {
    struct bulk_access access = unpack(exit);
    uint64_t rounds = thread->before_string[0] - thread->registers[RCX];
    uint64_t size = rounds << access.size_bits;
    bool backwards = thread->flags & FLAG_DIRECTION;
    uint64_t behind = backwards ? size - (1U << access.size_bits) : 0;
    uint64_t from = thread->before_string[1] - behind, to = thread->before_string[2] - behind;
    struct span spans[] = {
        {from, access.uses_rsi ? from + size : from, RECORD_LOAD},
        {to, access.uses_rdi ? to + size : to, access.stores ? RECORD_STORE : RECORD_LOAD},
    };
    uint64_t accesses = rounds * (access.uses_rsi + access.uses_rdi), records = 0;
    while (spans[0].start < spans[0].end || spans[1].start < spans[1].end)
        for (unsigned i = 0; i < 2; i++) {
            if (spans[i].start >= spans[i].end) continue;
            append_line(thread, &spans[i], backwards, access.site + i, position);
            records++;
        }
    if (accesses > records) thread->counting.counts[SIM_ACCESSES] += accesses - records;
    return rounds;
}

/* The cursor has counted the instruction once. */
void record_string(struct thread *thread, uint32_t exit, uint32_t position) {
    uint64_t rounds = record_rounds(thread, exit, position);
    thread->counting.counts[SIM_INSTRUCTIONS] += rounds - (rounds > 0);
}

void record_unfinished_string(struct thread *thread, uint32_t exit, uint32_t position) {
    uint64_t rounds = record_rounds(thread, exit, position);
    thread->counting.counts[SIM_INSTRUCTIONS] += rounds;
}

void record_gather(struct thread *thread, uint32_t exit, uint32_t position) {
    struct bulk_access access = unpack(exit);
    unsigned size = 1U << access.size_bits;
    for (unsigned lane = 0; lane < 1U << access.lane_bits; lane++) {
        bool active = access.bit_mask ? thread->lanes[lane / 8] >> lane % 8 & 1
                                      : thread->lanes[(lane + 1) * size - 1] >> 7;
        if (!active) continue;
        int64_t wide;
        int32_t narrow;
        __builtin_memcpy(&wide, thread->indexes + lane % 8 * sizeof wide, sizeof wide);
        __builtin_memcpy(&narrow, thread->indexes + lane * sizeof narrow, sizeof narrow);
        uint64_t index = (uint64_t)(access.wide_indexes ? wide : narrow);
        append(thread, thread->target + (index << access.scale_bits), record_size_class(size),
               access.stores ? RECORD_STORE : RECORD_LOAD, access.site, position);
    }
}
