/* Records the instructions that make many accesses: those with a rep prefix, gathers and AMX tiles.
 */
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/counting/skipping.h"

static struct bulk_access unpack(uint32_t exit) {
    struct bulk_access access;
    __builtin_memcpy(&access, &exit, sizeof access);
    return access;
}

static bool is_lru(const struct thread *thread) {
    return thread->process->settings.model.kind == MODEL_LRU;
}

/* `size` is at most a line. */
static void append(struct thread *thread, uint64_t address, unsigned size, enum record_kind kind,
                   unsigned site, uint32_t position) {
    if (thread->form == FORM_LIGHT) {
        thread->counting.more_hits++;
        return;
    }
    if (records_before(thread->cursor) >= thread->profile.batch_instructions) journal_flush(thread);
    uint64_t *record = thread_journal(thread) + records_before(thread->cursor);
    if (thread->process->settings.sampled_count >= 0)
        *(uint32_t *)((char *)record + JOURNAL_TO_MARKS) = position;
    *record =
        record_of_bytes(address, size, kind << TAG_KIND_SHIFT | site % TAG_SITES << TAG_SITE_SHIFT);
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
    append(thread, start, (unsigned)(end - start), span->kind, site, position);
}

static uint64_t lines_in(struct span span) {
    return span.start < span.end ? (span.end - 1) / SIM_LINE - span.start / SIM_LINE + 1 : 0;
}

/* In the light form. One instruction can outlast a gap, and is then recorded after all, so that
 * the windows get their share of it. */
static bool skip_lines(struct thread *thread, uint64_t lines, uint64_t accesses) {
    enum { LONG_SWEEP = 1024 }; /* lines: more than L1 holds */
    uint64_t counted = is_lru(thread) && accesses > lines ? accesses : lines;
    if (skipping_has_room(thread, thread->counting.more_hits + counted)) {
        thread->counting.more_hits += counted;
        if (lines >= LONG_SWEEP) thread->counting.swept_lines += lines;
        return true;
    }
    journal_flush(thread);
    skipping_change_form(thread, FORM_FULL);
    return false;
}

/* For the breakdown. The instruction's block has paid for its start. */
static void add_string_cycles(struct thread *thread, uint64_t cycles) {
    enum { MOST_CYCLES = UINT32_MAX >> PATH_CYCLES_SHIFT };
    *thread->path_end++ = thread->cursor >> PATH_TIME_SHIFT << PATH_TIME_SHIFT | PATH_CYCLES |
                          (cycles < MOST_CYCLES ? cycles : MOST_CYCLES) << PATH_CYCLES_SHIFT;
}

/* Records each line of each operand, and returns the number of rounds. The lru model counts as
 * Cachegrind does, with an access for each element: all but the first in a line are hits. */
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
    if (thread->form == FORM_LIGHT &&
        skip_lines(thread, lines_in(spans[0]) + lines_in(spans[1]), accesses))
        return rounds;
    while (spans[0].start < spans[0].end || spans[1].start < spans[1].end)
        for (unsigned i = 0; i < 2; i++) {
            if (spans[i].start >= spans[i].end) continue;
            append_line(thread, &spans[i], backwards, access.site + i, position);
            records++;
        }
    if (is_lru(thread) && accesses > records) thread->counting.more_hits += accesses - records;
    /* Microcode moves and fills whole lines, but compares and searches an element at a time. */
    if (thread->process->settings.model.breakdown)
        add_string_cycles(thread, access.stores ? records : accesses);
    return rounds;
}

/* The cursor has counted the instruction once. Under lru, each round is an instruction. */
void record_string(struct thread *thread, uint32_t exit, uint32_t position) {
    uint64_t rounds = record_rounds(thread, exit, position);
    if (!is_lru(thread)) return;
    thread->counting.more_instructions += rounds - (rounds > 0);
    /* What the cursor has not counted goes to the function in which the batch ends. */
    if (thread->process->settings.functions) journal_flush(thread);
}

void record_unfinished_string(struct thread *thread, uint32_t exit, uint32_t position) {
    uint64_t rounds = record_rounds(thread, exit, position);
    if (is_lru(thread)) thread->counting.more_instructions += rounds;
}

/* The layout that sttilecfg stores. */
struct tile_config {
    uint8_t palette, start_row, reserved[14];
    uint16_t row_sizes[16];
    uint8_t rows[16];
};

static void record_tile(struct thread *thread, struct bulk_access access, uint32_t position) {
    enum record_kind kind = access.stores ? RECORD_STORE : RECORD_LOAD;
    uint64_t index;
    __builtin_memcpy(&index, thread->indexes, sizeof index);
    uint64_t stride = index << access.scale_bits;
    if (is_lru(thread)) { /* as in sim_revision 1, with which its counts stay comparable */
        append(thread, thread->target + stride, 1, kind, access.site, position);
        return;
    }
    struct tile_config config;
    /* sttilecfg (%rax), which binutils knows only since 2.36 */
    __asm__ volatile(".byte 0xc4, 0xe2, 0x79, 0x49, 0x00" : "=m"(config) : "a"(&config));
    unsigned tile = access.lane_bits;
    for (unsigned row = config.start_row; row < config.rows[tile]; row++)
        append(thread, thread->target + row * stride, config.row_sizes[tile], kind, access.site,
               position);
}

static void record_lanes(struct thread *thread, struct bulk_access access, uint32_t position) {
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
        append(thread, thread->target + (index << access.scale_bits), size,
               access.stores ? RECORD_STORE : RECORD_LOAD, access.site, position);
    }
}

void record_gather(struct thread *thread, uint32_t exit, uint32_t position) {
    struct bulk_access access = unpack(exit);
    (access.tile ? record_tile : record_lanes)(thread, access, position);
}
