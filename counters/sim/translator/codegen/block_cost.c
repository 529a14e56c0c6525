#include "counters/sim/translator/codegen/block_cost.h"

#include "counters/sim/model/block.h"
#include "counters/sim/translator/codegen/block_cost_timing.h"

_Static_assert(MAX_UNIT_INSTRUCTIONS < SUM_OF_CHAIN, "a stretch's branches fit their field");
_Static_assert(PATH_TIME_SHIFT == CURSOR_INSTRUCTIONS_SHIFT, "the cursor gives a word its time");

static enum block_kind kind_of(const struct instruction *instruction) {
    switch ((enum instruction_kind)instruction->kind) {
    case KIND_BRANCH:
    case KIND_COUNT_BRANCH: return BLOCK_CONDITIONAL;
    case KIND_JUMP: return BLOCK_JUMP;
    case KIND_CALL: return BLOCK_CALL;
    case KIND_RETURN: return BLOCK_RETURN;
    case KIND_INDIRECT_JUMP: return BLOCK_INDIRECT_JUMP;
    case KIND_INDIRECT_CALL: return BLOCK_INDIRECT_CALL;
    case KIND_STRING:
    case KIND_SYSCALL:
    case KIND_TRAP:
    case KIND_NATIVE: return BLOCK_STOPS;
    default: return BLOCK_FALLS_THROUGH;
    }
}

static bool ends_block(const struct plan *plan, int32_t number) {
    return kind_of(&plan->steps[number].instruction) != BLOCK_FALLS_THROUGH ||
           number + 1 == plan->count || plan->steps[number + 1].jumped_to;
}

/* A block is noted at its end, so that it counts once if a signal's handler returns into it. */
void emit_path_word(struct block_costs *costs, struct emitter *emitter, const struct plan *plan,
                    int32_t number) {
    if (!ends_block(plan, number)) return;
    uint8_t **at = &emitter->at;
    put_load(at, R10, in_thread(THREAD_PATH));
    if (emitter->marks) put_store(at, at_register(R10, 0), R11);
    put_store_32(at, at_register(R10, 0), 0);
    costs->fields[number] = *at - sizeof(uint32_t);
    put_lea(at, R10, at_register(R10, sizeof(uint64_t)));
    put_store(at, in_thread(THREAD_PATH), R10);
}

/* The model's address for offset 0. That of a module comes from what is the same in every run. */
static uint32_t base_of(const struct emitter *emitter) {
    enum { PAGE_BITS = 12 };
    if (emitter->fixed_base) return (uint32_t)emitter->fixed_base;
    const struct module_key *key =
        &cache_module((const struct cache_header *)emitter->cache, emitter->module)->key;
    return hash_bits(key->size + (key->file_offset << 20), 32 - PAGE_BITS) << PAGE_BITS;
}

/* A conditional branch is fused with the comparison before it. */
static bool is_fused(const struct plan *plan, int32_t number) {
    const struct step *step = &plan->steps[number];
    return step->instruction.kind == KIND_BRANCH && number > 0 && !step->jumped_to &&
           step[-1].instruction.writes_flags && !step[-1].instruction.stores;
}

void emit_blocks(struct block_costs *costs, struct emitter *emitter, const struct plan *plan) {
    chains_find(&costs->chains, plan);
    while (emitter_position(emitter) % sizeof(struct block)) put_byte(&emitter->at, OP_INT3);
    uint32_t base = base_of(emitter);
    struct block block = {0};
    struct block_sums sums = {0};
    for (int32_t i = 0; i < plan->count; i++) {
        const struct instruction *instruction = &plan->steps[i].instruction;
        if (plan->steps[i].skipped) continue;
        if (block.size == 0) block.address = base + instruction->offset;
        block.size += instruction->length;
        struct timing timing = timing_of(instruction);
        if (!is_fused(plan, i)) sums.slots_and_pauses += timing.slots;
        sums.slots_and_pauses += timing.pauses * SUM_OF_PAUSES;
        sums.branches_and_chain += costs->chains.cycles[i] * SUM_OF_CHAIN;
        if (!ends_block(plan, i)) continue;

        block.kind = kind_of(instruction);
        sums.branches_and_chain += block.kind != BLOCK_FALLS_THROUGH && block.kind != BLOCK_STOPS;
        put_32(&costs->fields[i],
               emitter_position(emitter) | (block.kind >= BLOCK_STOPS ? PATH_ENDS_STRETCH : 0));
        put_bytes(&emitter->at, &block, sizeof block);
        block = (struct block){.before = sums};
    }
    put_bytes(&emitter->at, &block, sizeof block);
}
