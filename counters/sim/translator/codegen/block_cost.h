/* For --breakdown: has each block of a unit add itself to the thread's path, and describes the
 * blocks to the model (model/block.h). */
#pragma once

#include "counters/sim/translator/codegen/block_cost_chains.h"
#include "counters/sim/translator/codegen/emitter.h"

struct block_costs {
    /* For each step that ends a block: where its word of the path has to be filled in. */
    uint8_t *fields[MAX_UNIT_INSTRUCTIONS];
    struct chains chains;
};

/* Just before the instruction of each step that is not skipped. It uses r10, and no flags. */
void emit_path_word(struct block_costs *costs, struct emitter *emitter, const struct plan *plan,
                    int32_t number);

/* After all of the unit's code. */
void emit_blocks(struct block_costs *costs, struct emitter *emitter, const struct plan *plan);
