#include "tracer/stacks/data/evidence.h"

#include <math.h>
#include <sys/param.h>

#include "base/memory.h"

enum { LINE_BYTES = 64, LEAST_SAMPLES = 20, LEAST_LINE_SAMPLES = 5 };

#define CLEAR_SHARE 0.5
#define STANDARD_ERRORS 2.0

/* Where several causes are clear, the first is named: its cure tends to remove the later ones. A
 * walk down a matrix's columns also misses the TLB and uses little of each line. */
static const enum cause_kind precedence[] = {
    CAUSE_FALSE_SHARING,   CAUSE_SET_CONFLICTS, CAUSE_WIDE_STRIDE,  CAUSE_TLB_MISSES,
    CAUSE_POINTER_CHASING, CAUSE_SCATTERED,     CAUSE_SPARSE_LINES,
};

static uint64_t stride_bytes(const struct sample_access *access) {
    return access->stride < 0 ? -(uint64_t)access->stride : (uint64_t)access->stride;
}

static bool wastes_line(const struct sample_access *access) {
    return access->line_bytes_used && access->line_bytes_used <= LINE_BYTES / 2;
}

/* A stride of exactly one line skips none, and is a matter of the record's layout. */
static bool skips_lines(const struct sample_access *access) {
    return stride_bytes(access) > LINE_BYTES && wastes_line(access);
}

static bool shows(const struct sample_access *access, enum cause_kind kind) {
    uint32_t seen = access->evidence;
    if (seen & ACCESS_FALSE_SHARING) return kind == CAUSE_FALSE_SHARING;
    if (!(seen & ACCESS_MISSED_L1) || (seen & ACCESS_TRUE_SHARING)) return false;
    switch (kind) {
    case CAUSE_SET_CONFLICTS:
        /* A walk too long for L1 wants another order, though it may also crowd L2's sets. */
        return (seen & ACCESS_SET_CONFLICT) && !((seen & ACCESS_MISSED_L2) && skips_lines(access));
    case CAUSE_WIDE_STRIDE: return skips_lines(access);
    case CAUSE_POINTER_CHASING: return (seen & ACCESS_DEPENDENT) && !(seen & ACCESS_PREFETCHED);
    case CAUSE_SCATTERED:
        /* The lru model has no costs, and can't tell these from a chase or a prefetched scan. */
        return access->cost && !access->stride && (seen & ACCESS_MISSED_L2) &&
               !(seen & (ACCESS_DEPENDENT | ACCESS_PREFETCHED));
    case CAUSE_SPARSE_LINES: return wastes_line(access);
    default: return false;
    }
}

/* A new stride replaces the lightest, so one that has most of the weight is always kept. */
static void add_stride(struct evidence *evidence, struct stride_weight stride) {
    struct stride_weight *lightest = evidence->strides;
    for (struct stride_weight *kept = lightest; kept < evidence->strides + EVIDENCE_STRIDES;
         kept++) {
        if (kept->bytes == stride.bytes) {
            kept->weight += stride.weight;
            return;
        }
        if (kept->weight < lightest->weight) lightest = kept;
    }
    *lightest = stride;
}

void evidence_add(struct evidence *evidence, const struct sample_access *access, uint64_t weight,
                  enum weight_unit unit) {
    double amount = (double)weight, cost = MAX(access->cost, 1);
    evidence->samples++;
    evidence->weight += weight;
    evidence->squared_weight += amount * amount;
    for (size_t i = 0; i < LENGTH(precedence); i++)
        if (shows(access, precedence[i])) evidence->shown[precedence[i]] += amount;
    if (access->evidence & ACCESS_MISSED_TLB)
        evidence->shown[CAUSE_TLB_MISSES] += amount * MIN(access->tlb_cost / cost, 1);
    if (shows(access, CAUSE_WIDE_STRIDE))
        add_stride(evidence, (struct stride_weight){stride_bytes(access), weight});
    if (!access->line_bytes_used) return;

    /* Sampling by cost favours the costly fetches, and each line is to count once. */
    double lines = unit == WEIGHT_CYCLES ? amount / cost : amount;
    evidence->line_samples++;
    evidence->lines += lines;
    evidence->used_bytes += lines * MIN(access->line_bytes_used, LINE_BYTES);
}

void evidence_merge(struct evidence *into, const struct evidence *from) {
    into->samples += from->samples;
    into->weight += from->weight;
    into->squared_weight += from->squared_weight;
    for (size_t i = 0; i < EVIDENCE_CAUSES; i++) into->shown[i] += from->shown[i];
    for (size_t i = 0; i < EVIDENCE_STRIDES; i++)
        if (from->strides[i].weight) add_stride(into, from->strides[i]);
    into->line_samples += from->line_samples;
    into->lines += from->lines;
    into->used_bytes += from->used_bytes;
}

double evidence_line_use(const struct evidence *evidence) {
    if (evidence->line_samples < LEAST_LINE_SAMPLES || evidence->lines <= 0) return NOT_MEASURED;
    return MIN(evidence->used_bytes / evidence->lines / LINE_BYTES, 1);
}

static struct cause candidate(const struct evidence *evidence, enum cause_kind kind) {
    double weight = (double)evidence->weight;
    if (kind != CAUSE_WIDE_STRIDE)
        return (struct cause){.kind = kind, .share = MIN(evidence->shown[kind] / weight, 1)};
    struct stride_weight heaviest = {0};
    for (size_t i = 0; i < EVIDENCE_STRIDES; i++)
        if (evidence->strides[i].weight > heaviest.weight) heaviest = evidence->strides[i];
    return (struct cause){
        .kind = kind, .share = (double)heaviest.weight / weight, .stride_bytes = heaviest.bytes};
}

struct cause evidence_cause(const struct evidence *evidence) {
    /* Kish's effective sample size: a few heavy samples among light ones are only a few. */
    double weight = (double)evidence->weight;
    double samples = weight ? weight * weight / evidence->squared_weight : 0;
    for (size_t i = 0; round(samples) >= LEAST_SAMPLES && i < LENGTH(precedence); i++) {
        struct cause cause = candidate(evidence, precedence[i]);
        double error = sqrt(cause.share * (1 - cause.share) / samples);
        if (cause.share - STANDARD_ERRORS * error >= CLEAR_SHARE) return cause;
    }
    return (struct cause){.kind = CAUSE_UNCLEAR};
}
