#include "counters/sim/translator/codegen/block_cost_timing.h"

#include <Zydis/Zydis.h>
#include <fnmatch.h>

#include "counters/sim/model/block.h"

enum { ATOMIC_CYCLES = 18, STRING_START_CYCLES = 24 };

#define CYCLES(count) ((count)*ISSUE_WIDTH)

/* The first pattern that matches a mnemonic holds, with or without the "v" of AVX. */
static const struct rule {
    const char *pattern;
    uint8_t latency;
    uint16_t slots;
} rules[] = {
    {"@(mov|movzx|mov[au]p[sd]|movdq[au]*)", 0, 1}, /* done by renaming registers */
    {"@(?(i)mul|mulx|popcnt|[lt]zcnt|bs[fr]|pdep|pext|crc32|sh[lr]d)", 3, 2},
    {"?(i)div", 16, CYCLES(8)},
    {"@(rc[lr]|xchg|xadd|cmpxchg*|bt[crs])", 2, 3},
    {"@(div??|fdiv*)", 13, CYCLES(4)},
    {"@(sqrt??|fsqrt)", 18, CYCLES(6)},
    {"@(f?(n)m@(add|sub)*|mul??|pmul*|pmadd*|pclmul*|aes*|sha[12]*|rcp*|rsqrt*|cvt*|fmul*)", 4, 2},
    {"@(add??|sub??|fadd*|fsub*|min??|max??|cmp[ps][sd]|?(u)comis?|round*)", 3, 2},
    {"@(perm*|*broadcast*|?(p)ext*|?(p)ins*|*movmsk*|mov[dq]|kmov?|ptest|psadbw)", 3, 2},
    {"@(hadd*|hsub*|phadd*|phsub*|dpp?|pcmp[ei]str?)", 8, CYCLES(3)},
    {"@(fsin*|fcos|f*tan|fyl2x*|f2xm1|fprem*|fscale)", 80, CYCLES(80)},
    {"@([lm]fence|rdtsc*|ldmxcsr|cld|std)", 30, CYCLES(30)},
    {"@(pause|clflush*|?(f)xsave*|?(f)xrstor*)", 1, CYCLES(64)},
    {"@(cpuid|rdrand|rdseed|serialize)", 200, CYCLES(200)},
    {"*", 1, 1},
};

static const struct rule *rule_for(ZydisMnemonic mnemonic) {
    /* 1 + the rule's index. Each service thread would store the same. */
    static uint8_t known[ZYDIS_MNEMONIC_MAX_VALUE + 1];
    uint8_t number = __atomic_load_n(&known[mnemonic], __ATOMIC_RELAXED);
    if (!number) {
        const char *name = ZydisMnemonicGetString(mnemonic);
        while (fnmatch(rules[number++].pattern, name + (name[0] == 'v'), FNM_EXTMATCH) != 0) {
        }
        __atomic_store_n(&known[mnemonic], number, __ATOMIC_RELAXED);
    }
    return &rules[number - 1];
}

static bool zeroes_a_vector(const struct instruction *instruction) {
    switch (instruction->mnemonic) {
    case ZYDIS_MNEMONIC_PXOR:
    case ZYDIS_MNEMONIC_XORPS:
    case ZYDIS_MNEMONIC_XORPD:
    case ZYDIS_MNEMONIC_VPXOR:
    case ZYDIS_MNEMONIC_VPXORD:
    case ZYDIS_MNEMONIC_VPXORQ:
    case ZYDIS_MNEMONIC_VXORPS:
    case ZYDIS_MNEMONIC_VXORPD:
        return !instruction->access_count && __builtin_popcount(instruction->vector_reads) == 1;
    default: return false;
    }
}

struct timing timing_of(const struct instruction *instruction) {
    const struct rule *rule = rule_for(instruction->mnemonic);
    struct timing timing = {.slots = rule->slots,
                            .latency = rule->latency,
                            .zeroes = instruction->zeroes || zeroes_a_vector(instruction),
                            .pauses = instruction->mnemonic == ZYDIS_MNEMONIC_PAUSE};
    /* A load or a store shares a slot with its operation, but not both. */
    timing.slots +=
        instruction->stores && instruction->access_count && instruction->accesses[0].loads;
    if (instruction->kind == KIND_GATHER) timing.slots += CYCLES(instruction->gather.lanes);
    if (instruction->kind == KIND_STRING) timing.slots = CYCLES(STRING_START_CYCLES);
    if (instruction->locked ||
        (instruction->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->access_count)) {
        timing.slots = CYCLES(ATOMIC_CYCLES);
    }
    return timing;
}
