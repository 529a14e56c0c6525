/* Runs the code in the order of its addresses, on a core that is infinitely wide. */
#include "counters/sim/translator/codegen/block_cost_chains.h"

#include <string.h>

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/translator/codegen/block_cost_timing.h"

enum { LOOP_ROUNDS = 3, VECTOR_COUNT = 32, STORED_VALUES = 64 };

/* The node that made each value. */
struct makers {
    uint32_t registers[GPR_COUNT], vectors[VECTOR_COUNT], flags;
    /* A load takes an earlier store's value if it has the same base register, with the same value,
     * the same displacement and no index. */
    struct stored_value {
        int64_t displacement;
        uint32_t base_maker, maker;
        uint8_t base;
    } stored[STORED_VALUES];
};

static void wait_for(const struct chains *chains, struct chain_node *node, uint32_t maker,
                     unsigned delay) {
    uint32_t ready = chains->nodes[maker].ready + delay;
    if (maker && ready > node->ready) *node = (struct chain_node){ready, maker};
}

static void wait_for_each(const struct chains *chains, struct chain_node *node,
                          const uint32_t *makers, uint32_t bits, unsigned delay) {
    for (; bits; bits &= bits - 1) wait_for(chains, node, makers[__builtin_ctz(bits)], delay);
}

static void make_each(uint32_t *makers, uint32_t bits, uint32_t maker) {
    for (; bits; bits &= bits - 1) makers[__builtin_ctz(bits)] = maker;
}

static void follow_memory(struct chains *chains, struct makers *makers,
                          const struct instruction *instruction, uint32_t number) {
    const struct memory_operand *memory = &instruction->accesses[0];
    if (memory->index != NO_GPR) return;
    struct stored_value place = {
        .displacement = memory->relative ? instruction->target : memory->displacement,
        .base_maker = memory->base == NO_GPR ? 0 : makers->registers[memory->base],
        .maker = number,
        .base = memory->base};
    struct stored_value *stored =
        &makers->stored[((uint64_t)place.displacement / 4 + place.base * 5U) % STORED_VALUES];
    if (memory->loads && stored->displacement == place.displacement && stored->base == place.base &&
        stored->base_maker == place.base_maker)
        wait_for(chains, &chains->nodes[number], stored->maker, COST_CHAINED_HIT);
    if (instruction->stores) *stored = place;
}

/* A chain is not followed through a callee. */
static void forget_at_call(struct makers *makers) {
    struct makers before = *makers;
    memset(makers, 0, sizeof *makers);
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        if (CALLEE_SAVED >> gpr & 1) makers->registers[gpr] = before.registers[gpr];
}

static void follow(struct chains *chains, struct makers *makers,
                   const struct instruction *instruction, uint32_t number) {
    struct chain_node *node = &chains->nodes[number];
    *node = (struct chain_node){0};
    if (instruction->kind == KIND_CALL || instruction->kind == KIND_INDIRECT_CALL)
        forget_at_call(makers);
    if (ends_straight_run(instruction)) return;
    struct timing timing = timing_of(instruction);
    bool loads = instruction->access_count && instruction->accesses[0].loads;
    if (!timing.zeroes) {
        wait_for_each(chains, node, makers->registers, instruction->reads, 0);
        wait_for_each(chains, node, makers->vectors, instruction->vector_reads, 0);
    }
    if (loads || !instruction->access_count)
        wait_for_each(chains, node, makers->registers, instruction->addresses,
                      loads ? COST_CHAINED_HIT : 0);
    if (instruction->reads_flags) wait_for(chains, node, makers->flags, 0);
    if (instruction->access_count) follow_memory(chains, makers, instruction, number);
    node->ready += timing.latency;

    /* The stack engine keeps rsp ready. */
    make_each(makers->registers, instruction->writes & ~(1U << RSP), number);
    make_each(makers->vectors, instruction->vector_writes, number);
    if (instruction->writes_flags) makers->flags = number;
}

/* Runs the steps so many times. The chain ends at the instruction whose time grew most in the last
 * round, and is charged as it is in the middle round. */
static void find_chain(struct chains *chains, const struct plan *plan, int32_t first, int32_t end,
                       uint32_t rounds) {
    const struct chain_node *nodes = chains->nodes;
    uint32_t length = (uint32_t)(end - first), last = 0, most = 0;
    struct makers makers = {0};
    for (uint32_t round = 0, number = 1; round < rounds; round++)
        for (int32_t i = first; i < end; i++)
            follow(chains, &makers, &plan->steps[i].instruction, number++);
    for (uint32_t number = (rounds - 1) * length + 1; number <= rounds * length; number++) {
        uint32_t before = rounds > 1 ? nodes[number - length].ready : 0;
        if (nodes[number].ready <= before + most) continue;
        most = nodes[number].ready - before;
        last = number;
    }
    for (uint32_t number = last; number; number = nodes[number].waited_for)
        if ((number - 1) / length == rounds / 2)
            chains->cycles[first + (int32_t)((number - 1) % length)] =
                (uint8_t)(nodes[number].ready - nodes[nodes[number].waited_for].ready);
}

void chains_find(struct chains *chains, const struct plan *plan) {
    memset(chains->cycles, 0, (size_t)plan->count);
    /* A jump back across a return is usually a cold path's, and one across a loop is an outer one.
     */
    int32_t earliest_head = 0, straight = 0;
    for (int32_t i = 0; i < plan->count; i++) {
        const struct step *step = &plan->steps[i];
        int32_t head = step->destination;
        if (step->jumped_to) straight = i;
        if (head >= earliest_head && head < i && i - head <= MAX_UNIT_INSTRUCTIONS / LOOP_ROUNDS) {
            memset(chains->cycles + head, 0, (size_t)(i - head));
            find_chain(chains, plan, head, i, LOOP_ROUNDS);
            earliest_head = i + 1;
        } else if (ends_straight_run(&step->instruction) && i - straight >= OVERLAP_WINDOW) {
            find_chain(chains, plan, straight, i, 1);
        }
        if (step->instruction.kind == KIND_RETURN) earliest_head = i + 1;
        if (ends_straight_run(&step->instruction)) straight = i + 1;
    }
}
