#include <criterion/criterion.h>

#ifdef HAVE_TRANSLATOR

#include "counters/sim/translator/codegen/plan.h"
#include "counters/sim/translator/shared_cache.h"

static struct plan plan;

static bool plan_of(struct source_code source, const uint8_t *bytes, uint32_t size) {
    struct decoder *decoder = decoder_create();
    source.bytes = bytes;
    source.size = source.length = size;
    bool planned = plan_unit(&plan, decoder, &source);
    decoder_destroy(decoder);
    return planned;
}

#define PLAN_WITH(option, ...)                                                                     \
    plan_of((struct source_code){.option = true}, (const uint8_t[]){__VA_ARGS__},                  \
            sizeof((uint8_t[]){__VA_ARGS__}))
#define FIRST_OF(...) (PLAN_WITH(whole, __VA_ARGS__), plan.steps[0].instruction)
#define RSEQ_SIG 0x53, 0x30, 0x05, 0x53
#define XOR_EAX_EAX 0x31, 0xc0
#define RET 0xc3

Test(plan, the_signature_of_rseq_counts_in_each_form_that_libraries_give_it) {
    cr_assert_eq(FIRST_OF(RET, RSEQ_SIG, RET, RET, RET).native_reason, NATIVE_RSEQ);
    cr_assert_eq(FIRST_OF(RET, 0x0f, 0xb9, 0x3d, RSEQ_SIG).native_reason, NATIVE_RSEQ, "ud1");
    cr_assert_eq(FIRST_OF(RET, 0x0f, 0x1f, 0x05, RSEQ_SIG).native_reason, NATIVE_RSEQ, "nop");
}

Test(plan, the_same_bytes_as_an_operand_do_not) {
    cr_assert_eq(FIRST_OF(0x41, 0xba, RSEQ_SIG, RET).kind, KIND_PLAIN, "mov r10d, N");
    cr_assert_eq(FIRST_OF(0x48, 0xc7, 0x45, 0x50, RSEQ_SIG, RET).kind, KIND_PLAIN,
                 "mov [rbp + 80], N");
    cr_assert_eq(FIRST_OF(0x48, 0x8d, 0x05, RSEQ_SIG, RET).kind, KIND_PLAIN, "lea rax, [rip + N]");
}

/* A quick check would resume after the instruction, which is never reached. */
Test(plan, the_step_that_leaves_for_rseq_has_no_quick_check) {
    cr_assert_eq(FIRST_OF(XOR_EAX_EAX, RET, 0x0f, 0xb9, 0x3d, RSEQ_SIG).native_reason, NATIVE_RSEQ);
    cr_assert_eq(plan.steps[0].check, CHECK_FLAG_FREE);
}

Test(plan, apx_is_unknown_whichever_zydis_decodes_it) {
    cr_assert_eq(FIRST_OF(0xd5, 0x58, 0x01, 0xc8, RET).native_reason, NATIVE_UNKNOWN_INSTRUCTION,
                 "add r16, r17");
    cr_assert_eq(FIRST_OF(0x62, 0xf4, 0xfc, 0x18, 0x01, 0xca, RET).native_reason,
                 NATIVE_UNKNOWN_INSTRUCTION, "add rax, rdx, rcx");
    cr_assert_eq(FIRST_OF(0x62, 0xf9, 0x7c, 0x48, 0x10, 0x00, RET).native_reason,
                 NATIVE_UNKNOWN_INSTRUCTION, "vmovups zmm0, [r16]");
    cr_assert_eq(FIRST_OF(0x62, 0xf1, 0x7c, 0x48, 0x10, 0x00, RET).kind, KIND_PLAIN,
                 "vmovups zmm0, [rax]");
}

Test(plan, there_is_none_if_the_bytes_end_within_the_first_instruction) {
    cr_assert_not(PLAN_WITH(changeable, 0xb8, 1, 0));
    cr_assert(PLAN_WITH(changeable, XOR_EAX_EAX, 0xb8, 1, 0));
    cr_assert_eq(plan.end, 2);
}

Test(plan, the_middle_of_a_run_of_pushes_has_no_record_unless_samples_need_one) {
    PLAN_WITH(whole, 0x53, 0x55, 0x41, 0x54);
    cr_assert(!plan.steps[0].sure_hit && plan.steps[1].sure_hit && !plan.steps[2].sure_hit);
    PLAN_WITH(records_all, 0x53, 0x55, 0x41, 0x54);
    cr_assert_not(plan.steps[1].sure_hit);
}

Test(plan, a_mask_has_a_bit_for_each_element_of_the_result) {
    struct instruction bytes =
        FIRST_OF(0x62, 0xf1, 0x7f, 0x49, 0x6f, 0x00); /* vmovdqu8 zmm0{k1}, [rax] */
    cr_assert(bytes.mask.mask_register == 1 && bytes.mask.lanes == 64 && bytes.element_size == 1);
    struct instruction sums =
        FIRST_OF(0x62, 0xf2, 0x7d, 0x4a, 0x50, 0x00); /* vpdpbusd zmm0{k2}, zmm0, [rax] */
    cr_assert(sums.mask.mask_register == 2 && sums.mask.lanes == 16 && sums.element_size == 4);
    cr_assert(FIRST_OF(0x62, 0xf2, 0x7d, 0x49, 0x8b, 0x00).mask.packs,
              "vpcompressd [rax]{k1}, zmm0");
    cr_assert_eq(FIRST_OF(0x62, 0xf1, 0x7d, 0x59, 0xfe, 0x00).mask.mask_register, 0, "a broadcast");
    cr_assert_eq(FIRST_OF(0x62, 0xf2, 0x7d, 0x49, 0x36, 0x00).mask.mask_register, 0, "vpermd");
}

#endif
