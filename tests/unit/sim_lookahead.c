#include <criterion/criterion.h>

#include "counters/sim/valgrind/tool/x86_64/lookahead.h"

#ifdef __x86_64__

/* The assembler knows the lengths. `setc` reads a flag, and the padding would set them all. */
#define CODE(text)                                                                                 \
    ({                                                                                             \
        struct code_range range;                                                                   \
        __asm__(".pushsection .rodata; 8: " text "; 9: setc %%al; .zero 32; .popsection;"          \
                "lea 8b(%%rip), %0; lea 9b(%%rip), %1"                                             \
                : "=r"(range.start), "=r"(range.end));                                             \
        range;                                                                                     \
    })

static struct code_range instructions[LOOKAHEAD_INSTRUCTIONS];

static size_t look(struct code_range code) {
    return lookahead_to_new_flags(code.start, (struct code_range){code.start, code.end + 32},
                                  instructions);
}

static void assert_sets_flags_last(struct code_range code, size_t count) {
    cr_assert_eq(look(code), count);
    cr_assert_eq(instructions[count - 1].end, code.end);
}

Test(sim_lookahead, moves_of_every_length_are_passed_over) {
    assert_sets_flags_last(CODE("endbr64; push %%r12; movabs $1 << 40, %%r8; mov $1, %%ax;"
                                "movw $1, 4(%%rsp); movq $1, 400(,%%rax,2); cmp $1000, %%eax"),
                           7);
    assert_sets_flags_last(CODE("mov %%fs:40, %%rax; lea 8(%%rip), %%rdi; movzbl (%%r13), %%eax;"
                                "movsd %%xmm9, (%%r12); movb $1, (%%rbp,%%rax); testw $1, (%%rax)"),
                           6);
}

Test(sim_lookahead, jumps_and_calls_are_followed) {
    assert_sets_flags_last(CODE("jmp 1f; 2: call 3f; setc %%al; 1: jmp 2b; .skip 200, 0x9c;"
                                "3: sub $8, %%rsp"),
                           4);
}

Test(sim_lookahead, whatever_may_read_or_keep_a_flag_ends_the_search) {
    cr_assert_eq(look(CODE("mov %%eax, %%ebx")), 0);
    cr_assert_eq(look(CODE("adc $1, %%eax; cmp %%eax, %%ebx")), 0);
    cr_assert_eq(look(CODE("sbb %%eax, %%eax; cmp %%eax, %%ebx")), 0);
    cr_assert_eq(look(CODE("inc %%eax")), 0);
    cr_assert_eq(look(CODE("not %%eax")), 0);
    cr_assert_eq(look(CODE("ret; cmp %%eax, %%ebx")), 0);
    cr_assert_eq(look(CODE("1: jmp 1b")), 0);
}

Test(sim_lookahead, code_outside_the_range_is_not_read) {
    cr_assert_eq(look(CODE("jmp .+0x40000000")), 0);
    struct code_range code = CODE("nop; cmp %%eax, %%ebx");
    code.end--;
    cr_assert_eq(lookahead_to_new_flags(code.start, code, instructions), 0);
}

#endif
