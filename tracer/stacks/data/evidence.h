/* Sums what the cache model saw of the sampled accesses to some data, and names their cause. */
#pragma once

#include "counters/sample.h"
#include "report/runs/run.h"

enum { EVIDENCE_CAUSES = CAUSE_TLB_MISSES + 1, EVIDENCE_STRIDES = 4 };

/* Zeroed, it is empty. */
struct evidence {
    uint64_t samples, weight;
    double squared_weight;
    double shown[EVIDENCE_CAUSES]; /* the weight that shows each cause; a sample may show several */
    struct stride_weight {
        uint64_t bytes, weight;
    } strides[EVIDENCE_STRIDES]; /* the heaviest of the wide ones */
    uint64_t line_samples;       /* those that say how much of their line was used */
    double lines, used_bytes;    /* the fetches that they stand for */
};

/* What a sample's weight counts. */
enum weight_unit { WEIGHT_CYCLES, WEIGHT_MISSES };

void evidence_add(struct evidence *evidence, const struct sample_access *access, uint64_t weight,
                  enum weight_unit unit);
void evidence_merge(struct evidence *into, const struct evidence *from);

/* From 0 to 1, or NOT_MEASURED if too few samples tell. */
double evidence_line_use(const struct evidence *evidence);

/* CAUSE_UNCLEAR unless most of the weight shows one cause, beyond the noise of sampling. It leaves
 * `writers` empty. */
struct cause evidence_cause(const struct evidence *evidence);
