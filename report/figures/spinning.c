#include "report/figures/metrics.h"

enum { LEAST_INSTRUCTIONS_PER_MISS = 1000, LEAST_SHARING_MISSES = 100 };

bool spinning_fits(double instructions, double l1d_misses) {
    return instructions > 0 && instructions > LEAST_INSTRUCTIONS_PER_MISS * l1d_misses;
}

bool spinning_is_likely(const struct metrics *metrics, const struct process *process) {
    if (process->thread_count < 2) return false;
    const struct metric *instructions = metrics_find(metrics, "instructions");
    const struct metric *misses = metrics_find(metrics, "l1d-misses");
    const struct metric *sharing = metrics_find(metrics, "sharing-misses");
    return instructions && misses && sharing &&
           process->own[sharing->slot].value >= LEAST_SHARING_MISSES &&
           spinning_fits((double)process->own[instructions->slot].value,
                         (double)process->own[misses->slot].value);
}
