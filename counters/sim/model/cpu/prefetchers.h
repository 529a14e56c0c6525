/* The cpu model's hardware prefetchers. They learn from the misses of L2, and say which of those
 * they would have fetched ahead. They fetch nothing themselves, so a wrong guess evicts nothing. */
#pragma once

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/cpu/pages.h"

enum { STREAM_BITS = 6 };

struct prefetchers {
    /* The pages that missed lately, by a hash of the frame, and which of their lines did. */
    struct stream {
        uint64_t lines;
        uint32_t page;
    } streams[1 << STREAM_BITS];
    /* Each instruction's last miss, and the step that led to it. */
    struct stride {
        uint32_t address;
        int32_t step, steady_step;
    } strides[TAG_SITES];
};

/* Whether the two lines before this one in its page, or the two after it, missed lately. */
static inline bool stream_predicts(struct prefetchers *prefetchers, struct physical_line line) {
    struct stream *stream =
        &prefetchers->streams[frame_of(line.page) * 0x9e3779b1 >> (32 - STREAM_BITS)];
    uint64_t bit = 1ULL << line.tag % LINES_PER_PAGE, lines = stream->lines;
    uint32_t page = line.tag / LINES_PER_PAGE;
    if ((stream->page != page) | ((lines & bit) != 0)) lines = 0;
    *stream = (struct stream){lines | bit, page};
    return (((lines << 1 & lines << 2) | (lines >> 1 & lines >> 2)) & bit) != 0;
}

/* The size of the instruction's step if it repeats its last one, and otherwise 0. Steps that are
 * smaller than a line make uneven steps between misses, so all those under two lines are alike. */
static inline uint32_t stride_predicts(struct prefetchers *prefetchers, unsigned site,
                                       uint32_t address) {
    struct stride *stride = &prefetchers->strides[site];
    int32_t step = (int32_t)(address - stride->address), last = stride->step;
    uint32_t size = step < 0 ? -(uint32_t)step : (uint32_t)step;
    uint32_t last_size = last < 0 ? -(uint32_t)last : (uint32_t)last;
    *stride = (struct stride){address, step, step == last ? step : 0};
    bool both_small = ((size | last_size) < 2 * SIM_LINE) & ((step ^ last) >= 0) & (last != 0);
    bool predicted = (both_small | (step == last)) & (size <= PREFETCH_REACH);
    return predicted ? size : 0;
}
