#include <criterion/criterion.h>

#ifdef HAVE_TRANSLATOR

#include "base/memory.h"
#include "counters/sim/translator/codegen/plan.h"

/* A character for each access: C if it is taken to wait for a chain of loads, else a dot. */
static const char *chains_in(const uint8_t *bytes, uint32_t size) {
    static char marks[16];
    struct plan *plan = xcalloc(1, sizeof *plan);
    struct decoder *decoder = decoder_create();
    plan_unit(plan, decoder,
              &(struct source_code){.bytes = bytes, .size = size, .length = size, .whole = true});
    size_t count = 0;
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step->instruction.access_count) marks[count++] = step->chained ? 'C' : '.';
    marks[count] = '\0';
    decoder_destroy(decoder);
    free(plan);
    return marks;
}

#define CHAINS_IN(...) chains_in((const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

Test(load_chains, a_walk_along_a_list_is_chained) {
    cr_assert_str_eq(CHAINS_IN(0x48, 0x03, 0x47, 0x08, /* add rax, [rdi + 8] */
                               0x48, 0x8b, 0x3f,       /* mov rdi, [rdi] */
                               0x48, 0x85, 0xff,       /* test rdi, rdi */
                               0x75, 0xf4),            /* jnz to the start */
                     "CC");
}

Test(load_chains, an_indexed_look_up_is_not) {
    cr_assert_str_eq(CHAINS_IN(0x48, 0x8b, 0x14, 0xce, /* mov rdx, [rsi + rcx * 8] */
                               0x48, 0x03, 0x04, 0xd7, /* add rax, [rdi + rdx * 8] */
                               0x48, 0xff, 0xc9,       /* dec rcx */
                               0x75, 0xf3),
                     "..");
}

Test(load_chains, a_chain_runs_through_the_flags_of_a_binary_search) {
    cr_assert_str_eq(CHAINS_IN(0x48, 0x8d, 0x14, 0xcf, /* lea rdx, [rdi + rcx * 8] */
                               0x48, 0x39, 0x32,       /* cmp [rdx], rsi */
                               0x48, 0x0f, 0x4c, 0xfa, /* cmovl rdi, rdx */
                               0x48, 0xd1, 0xe9,       /* shr rcx, 1 */
                               0x75, 0xf0),
                     "C");
}

Test(load_chains, a_chain_runs_through_a_local_variable) {
    cr_assert_str_eq(CHAINS_IN(0x48, 0x89, 0xe5,       /* mov rbp, rsp */
                               0x48, 0x8b, 0x45, 0xf8, /* mov rax, [rbp - 8] */
                               0x48, 0x8b, 0x00,       /* mov rax, [rax] */
                               0x48, 0x89, 0x45, 0xf8, /* mov [rbp - 8], rax */
                               0xeb, 0xf3),
                     ".C.");
}

#endif
