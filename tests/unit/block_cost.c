#include <criterion/criterion.h>

#ifdef HAVE_TRANSLATOR

#include "base/memory.h"
#include "counters/sim/model/block.h"
#include "counters/sim/translator/codegen/block_cost_chains.h"
#include "counters/sim/translator/codegen/block_cost_timing.h"

struct cost {
    unsigned slots, chain;
};

static struct cost cost_of(const uint8_t *bytes, uint32_t size) {
    struct plan *plan = xcalloc(1, sizeof *plan);
    struct chains *chains = xcalloc(1, sizeof *chains);
    struct decoder *decoder = decoder_create();
    plan_unit(plan, decoder,
              &(struct source_code){.bytes = bytes, .size = size, .length = size, .whole = true});
    chains_find(chains, plan);
    struct cost cost = {0};
    for (int32_t i = 0; i < plan->count; i++) {
        cost.slots += timing_of(&plan->steps[i].instruction).slots;
        cost.chain += chains->cycles[i];
    }
    decoder_destroy(decoder);
    free(chains);
    free(plan);
    return cost;
}

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})
#define SLOTS_OF(...) cost_of(BYTES(__VA_ARGS__)).slots

/* With a jump back to its start. */
#define CHAIN_OF_LOOP(...)                                                                         \
    cost_of(BYTES(__VA_ARGS__, 0xeb, (uint8_t)(254 - sizeof((uint8_t[]){__VA_ARGS__})))).chain

#define ADD_RAX_RCX 0x48, 0x01, 0xc8
#define IMUL_RAX_RCX 0x48, 0x0f, 0xaf, 0xc1
#define IMUL_RDX_RCX 0x48, 0x0f, 0xaf, 0xd1
#define ADD_TO_RDI 0x48, 0x01, 0x0f  /* add [rdi], rcx */
#define ADDSD 0xf2, 0x0f, 0x58, 0xc1 /* to xmm0 */

Test(block_cost, slow_instructions_take_many_slots) {
    cr_assert_eq(SLOTS_OF(ADD_RAX_RCX), 1);
    cr_assert_eq(SLOTS_OF(0x48, 0x89, 0x0f), 1); /* mov [rdi], rcx */
    cr_assert_eq(SLOTS_OF(ADD_TO_RDI), 2);
    cr_assert_eq(SLOTS_OF(0xf0, ADD_TO_RDI), 18 * ISSUE_WIDTH);      /* with lock */
    cr_assert_eq(SLOTS_OF(0x48, 0x87, 0x0f), 18 * ISSUE_WIDTH);      /* xchg [rdi], rcx */
    cr_assert_eq(SLOTS_OF(0x48, 0xf7, 0xf1), 8 * ISSUE_WIDTH);       /* div rcx */
    cr_assert_eq(SLOTS_OF(0xc5, 0xfb, 0x5e, 0xc1), 4 * ISSUE_WIDTH); /* vdivsd */
}

Test(block_cost, a_loop_waits_for_the_longest_chain_that_is_carried_round_it) {
    cr_assert_eq(CHAIN_OF_LOOP(IMUL_RAX_RCX, ADD_RAX_RCX), 3 + 1);
    cr_assert_eq(CHAIN_OF_LOOP(IMUL_RAX_RCX, IMUL_RAX_RCX), 3 + 3);
    cr_assert_eq(CHAIN_OF_LOOP(IMUL_RAX_RCX, IMUL_RDX_RCX), 3);
    cr_assert_eq(CHAIN_OF_LOOP(ADDSD, ADDSD, ADD_RAX_RCX), 3 + 3);
}

Test(block_cost, a_chain_that_starts_anew_in_each_round_overlaps) {
    cr_assert_eq(CHAIN_OF_LOOP(0x48, 0x89, 0xf0 /* mov rax, rsi */, IMUL_RAX_RCX, IMUL_RAX_RCX), 0);
    cr_assert_eq(CHAIN_OF_LOOP(0x31, 0xc0 /* xor eax, eax */, IMUL_RAX_RCX), 0);
    cr_assert_eq(CHAIN_OF_LOOP(0x66, 0x0f, 0xef, 0xc0 /* pxor xmm0, xmm0 */, ADDSD), 0);
}

Test(block_cost, a_chain_runs_through_loads_and_through_a_variable_in_memory) {
    cr_assert_eq(CHAIN_OF_LOOP(0x48, 0x8b, 0x3f /* mov rdi, [rdi] */), 4);
    cr_assert_eq(CHAIN_OF_LOOP(ADD_TO_RDI), 4 + 1);
    cr_assert_eq(CHAIN_OF_LOOP(ADD_TO_RDI, 0x48, 0x83, 0xc7, 8 /* add rdi, 8 */), 1);
}

Test(block_cost, straight_code_waits_for_its_chain_only_if_it_is_too_long_to_overlap) {
    static const uint8_t multiply[] = {IMUL_RAX_RCX};
    uint8_t code[200 * sizeof multiply + 1];
    for (size_t i = 0; i + 1 < sizeof code; i++) code[i] = multiply[i % sizeof multiply];
    code[sizeof code - 1] = 0xc3; /* ret */
    cr_assert_eq(cost_of(code, sizeof code).chain, 200 * 3);
    cr_assert_eq(cost_of(code + 190 * sizeof multiply, 10 * sizeof multiply + 1).chain, 0);
}

#endif
