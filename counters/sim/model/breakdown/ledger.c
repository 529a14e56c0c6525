#include "counters/sim/model/breakdown/breakdown.h"

enum { FIRST_COUNT = SIM_CYCLES + 1 };

void ledger_open(struct ledger *ledger, const struct model_input *input) {
    *ledger = (struct ledger){.cuts = input->cuts, .end = input->cuts};
    if (input->cut_count) ledger->end += input->cut_count;
    for (struct model_cut *cut = ledger->cuts; cut < ledger->end; cut++)
        for (int count = FIRST_COUNT; count < SIM_COUNTS; count++) cut->counts[count] = 0;
}

void ledger_close(const struct ledger *ledger, uint64_t *counts) {
    uint32_t sums[SIM_COUNTS] = {0};
    for (struct model_cut *cut = ledger->cuts; cut < ledger->end; cut++)
        for (int count = FIRST_COUNT; count < SIM_COUNTS; count++)
            cut->counts[count] = sums[count] += cut->counts[count];
    for (int count = FIRST_COUNT; count < SIM_COUNTS; count++)
        counts[count] += (uint64_t)sums[count] + ledger->rest[count];
    counts[SIM_CYCLES] = counts[SIM_WORK_COST] + counts[SIM_MISS_COST] + counts[SIM_BRANCH_COST] +
                         counts[SIM_CODE_COST] + counts[SIM_KERNEL_COST];
}
