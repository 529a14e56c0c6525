/* Finds the chains of dependent instructions that a core cannot overlap with other work: the one
 * that is carried round each innermost loop, and the longest in a very long block. */
#pragma once

#include "counters/sim/translator/codegen/plan.h"

struct chains {
    /* For each step, the cycles that it adds to such a chain. */
    uint8_t cycles[MAX_UNIT_INSTRUCTIONS];
    /* For each instruction as it is run: when its result is ready, and which earlier one it waited
     * for last. Node 0 stands for all that was ready from the start. */
    struct chain_node {
        uint32_t ready, waited_for;
    } nodes[1 + MAX_UNIT_INSTRUCTIONS];
};

void chains_find(struct chains *chains, const struct plan *plan);
