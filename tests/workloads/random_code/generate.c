#include "generate.h"

#include <string.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R10 = 10, R11, NONE = 16, RIP };
enum { BYTE = 1, WORD = 2, LONG = 4, QUAD = 8 };
enum { PIECES = 120, DEEPEST = 3, FS = 0x64, ADDRESS32 = 0x67, LOCK = 0xf0 };

struct writer {
    struct sequence *sequence;
    const struct recipe *recipe;
    uint64_t random;
    unsigned at, depth;
};

/* A register, if `direct`; else memory. */
struct operand {
    bool direct;
    unsigned base, index, scale_bits, prefix;
    int64_t displacement; /* for RIP, an offset in the arena */
};

uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static unsigned below(struct writer *w, unsigned limit) {
    return (unsigned)(next_random(&w->random) % limit);
}

static void put(struct writer *w, uint64_t value, unsigned size) {
    memcpy(w->sequence->code + w->at, &value, size);
    w->at += size;
}

static void put_text(struct writer *w, const char *bytes) {
    while (*bytes) put(w, (uint8_t)*bytes++, 1);
}

/* The translator takes r10 and r11 for itself, and borrows rax, rcx and rsi. */
static unsigned any_register(struct writer *w) {
    static const uint8_t choices[] = {0, 0,  1,  1,  2,  3,  5,  6,  6,  7,  8,
                                      9, 10, 10, 10, 11, 11, 11, 12, 13, 14, 15};
    return choices[below(w, sizeof choices)];
}

static unsigned any_width(struct writer *w) {
    return 1U << below(w, 4);
}

static struct operand in_register(unsigned number) {
    return (struct operand){.direct = true, .base = number, .index = NONE};
}

static struct operand in_arena(unsigned offset) {
    return (struct operand){.base = RIP, .index = NONE, .displacement = offset};
}

static void set(struct writer *w, unsigned number, uint64_t value) {
    put(w, 0x48 | number >> 3, 1);
    put(w, 0xb8 | (number & 7), 1);
    put(w, value, 8);
}

/* Sets registers so that some form of address comes to this offset in the arena. */
static struct operand address_of(struct writer *w, unsigned offset) {
    uint64_t address = w->recipe->arena + offset;
    bool low = address < INT32_MAX;
    if (below(w, 3) == 0) return in_arena(offset);
    struct operand operand = {.base = any_register(w), .index = NONE};
    if (low && below(w, 8) == 0) operand.prefix = ADDRESS32;
    if (!operand.prefix && below(w, 8) == 0) operand.prefix = FS;
    if (below(w, 3))
        operand.displacement = (int32_t)next_random(&w->random) >> (below(w, 2) ? 24 : 4);
    if (below(w, 2)) operand.index = any_register(w);
    if (operand.index == operand.base) operand.index = NONE;
    if (operand.index != NONE) {
        uint64_t index = below(w, 1000);
        operand.scale_bits = below(w, 4);
        set(w, operand.index, index);
        address -= index << operand.scale_bits;
    }
    if (operand.prefix == FS) address -= w->recipe->fs_base;
    if (operand.prefix == ADDRESS32) address += 77ULL << 32;
    set(w, operand.base, address - (uint64_t)operand.displacement);
    return operand;
}

static struct operand any_memory(struct writer *w) {
    if (w->recipe->faults && below(w, 3) == 0) return address_of(w, GUARD_AT + below(w, 64) * 8);
    if (below(w, 8) == 0)
        return (struct operand){
            .base = RSP, .index = NONE, .displacement = -32 - (int)below(w, 90)};
    return address_of(w, DATA_AT + below(w, DATA_SIZE - 64));
}

static struct operand any_operand(struct writer *w) {
    return below(w, 2) ? in_register(any_register(w)) : any_memory(w);
}

static void put_modrm(struct writer *w, unsigned reg, struct operand m, unsigned immediate_size) {
    unsigned field = (reg & 7) << 3;
    if (m.direct) {
        put(w, 0xc0 | field | (m.base & 7), 1);
    } else if (m.base == RIP) {
        put(w, field | 5, 1);
        put(w, (uint64_t)m.displacement - (w->at + 4 + immediate_size), 4);
    } else {
        bool none = m.displacement == 0 && (m.base & 7) != RBP;
        unsigned size = none ? 0 : m.displacement == (int8_t)m.displacement ? 1 : 4;
        bool sib = m.index != NONE || (m.base & 7) == RSP;
        put(w, (size == 4 ? 0x80 : size << 6) | field | (sib ? 4 : m.base & 7), 1);
        if (sib)
            put(w, m.scale_bits << 6 | (m.index == NONE ? 4 : m.index & 7) << 3 | (m.base & 7), 1);
        put(w, (uint64_t)m.displacement, size);
    }
    put(w, next_random(&w->random), immediate_size);
}

static unsigned extension_bits(unsigned reg, struct operand m) {
    return (reg >> 3 & 1) << 2 | (m.index >> 3 & 1) << 1 | (m.base >> 3 & 1);
}

/* Without REX, byte registers 5 to 7 are ch, dh and bh. */
static void legacy(struct writer *w, unsigned prefix, const char *opcode, unsigned width,
                   unsigned reg, struct operand m, unsigned immediate_size) {
    unsigned start = w->at, rex = (width == QUAD) << 3 | extension_bits(reg, m);
    if (m.prefix) put(w, m.prefix, 1);
    if (width == WORD) put(w, 0x66, 1);
    if (prefix) put(w, prefix, 1);
    if (rex) put(w, 0x40 | rex, 1);
    put(w, (uint8_t)*opcode, 1);
    put_text(w, opcode + 1);
    put_modrm(w, reg, m, immediate_size);
    w->sequence->length_at[start] = (uint8_t)(w->at - start);
}

/* `tail` is VEX's W, L and pp bits. */
static void vex(struct writer *w, unsigned map, unsigned tail, unsigned opcode, unsigned reg,
                unsigned second, struct operand m) {
    unsigned start = w->at, bits = extension_bits(reg, m), last = tail | (~second & 15) << 3;
    if (m.prefix) put(w, m.prefix, 1);
    if (map == 1 && !(bits & 3) && !(tail & 0x80))
        put(w, 0xc5 | ((~bits & 4) << 5 | last) << 8, 2);
    else
        put(w, 0xc4 | ((~bits & 7) << 5 | map) << 8 | last << 16, 3);
    put(w, opcode, 1);
    put_modrm(w, reg, m, 0);
    w->sequence->length_at[start] = (uint8_t)(w->at - start);
}

/* ---- Pieces without branches ---- */

static void arithmetic(struct writer *w) {
    unsigned width = any_width(w), operation = below(w, 8);
    struct operand m = any_operand(w);
    if (below(w, 3)) {
        char opcode[] = {(char)(operation << 3 | below(w, 2) << 1 | (width != BYTE)), 0};
        legacy(w, 0, opcode, width, any_register(w), m, 0);
    } else {
        bool locks = !m.direct && operation != 7 && m.base == RIP && m.displacement % 8 == 0;
        legacy(w, locks ? LOCK : 0, width == BYTE ? "\x80" : "\x81", width, operation, m,
               width == QUAD ? LONG : width);
    }
}

static void move(struct writer *w) {
    /* mov, xchg, test, imul, movzx, movsx, cmovz, cmovb, xadd, cmpxchg, bsf */
    static const char *const opcodes[] = {"\x89",     "\x8b",     "\x87",     "\x85",
                                          "\x0f\xaf", "\x0f\xb6", "\x0f\xbf", "\x0f\x44",
                                          "\x0f\x42", "\x0f\xc1", "\x0f\xb1", "\x0f\xbc"};
    const char *opcode = opcodes[below(w, sizeof opcodes / sizeof *opcodes)];
    struct operand m = any_operand(w);
    /* A locked access across two lines may be trapped by the kernel. */
    if (*opcode == '\x87' && !m.direct) m = address_of(w, DATA_AT + below(w, 64) * 8);
    if (below(w, 4) == 0)
        legacy(w, 0, below(w, 2) ? "\x88" : "\x8a", BYTE, any_register(w), m, 0);
    else
        legacy(w, 0, opcode, 2U << below(w, 3), any_register(w), m, 0);
}

/* These leave some of the flags alone, or read them. */
static void unary(struct writer *w) {
    struct operand m = any_operand(w);
    unsigned width = 2U << below(w, 3), number = any_register(w);
    switch (below(w, 7)) {
    case 0: legacy(w, 0, "\xff", width, below(w, 2), m, 0); break;     /* inc, dec */
    case 1: legacy(w, 0, "\xf7", width, 2 + below(w, 4), m, 0); break; /* not, neg, mul, imul */
    case 2: legacy(w, 0, "\xd3", width, below(w, 6), m, 0); break;     /* rotates and shifts */
    case 3: legacy(w, 0, (char[]){0x0f, (char)(0x90 | below(w, 16)), 0}, BYTE, 0, m, 0); break;
    case 4: put(w, (0x48 | number >> 3) | 0x0f << 8 | (0xc8 | (number & 7)) << 16, 3); break;
    case 5: put(w, (uint8_t) "\xf5\xf8\xf9\x9f\x9e\x90\x98\x99"[below(w, 8)], 1); break;
    default: legacy(w, 0, "\x8d", width, number, address_of(w, DATA_AT + below(w, 99)), 0);
    }
}

static void vector(struct writer *w) {
    unsigned reg = below(w, 16);
    switch (below(w, 6)) {
    case 0:
        legacy(w, 0xf3, below(w, 2) ? "\x0f\x6f" : "\x0f\x7f", LONG, reg, any_memory(w), 0);
        break;
    case 1:
        legacy(w, 0x66, below(w, 2) ? "\x0f\x6e" : "\x0f\x7e", QUAD, reg, any_operand(w), 0);
        break;
    case 2: legacy(w, 0xf2, "\x0f\x2a", QUAD, reg, any_operand(w), 0); break; /* cvtsi2sd */
    case 3:                                                                   /* vpaddb ymm */
        if (__builtin_cpu_supports("avx2")) vex(w, 1, 5, 0xfc, reg, below(w, 16), any_memory(w));
        break;
    case 4: /* andn and mulx, which name three general registers */
        if (!__builtin_cpu_supports("bmi2")) break;
        struct operand m = any_operand(w);
        bool multiplies = below(w, 2);
        vex(w, 2, multiplies ? 0x83 : 0x80, multiplies ? 0xf6 : 0xf2, any_register(w),
            any_register(w), m);
        break;
    default: /* fild and fistp */
        legacy(w, 0, "\xdf", LONG, 5, address_of(w, DATA_AT + below(w, 999)), 0);
        legacy(w, 0, "\xdf", LONG, 7, address_of(w, DATA_AT + below(w, 999)), 0);
    }
}

static void string(struct writer *w) {
    static const uint8_t opcodes[] = {0xa4, 0xaa, 0xac, 0xa6, 0xae}; /* movs stos lods cmps scas */
    bool backwards = below(w, 4) == 0, overruns = w->recipe->faults && !backwards && below(w, 2);
    unsigned opcode = opcodes[below(w, w->recipe->steppable || overruns ? 3 : 5)] + below(w, 2);
    set(w, RSI, w->recipe->arena + DATA_AT + 1024 + below(w, 2048));
    set(w, RDI, w->recipe->arena + (overruns ? GUARD_AT - 8 : DATA_AT + 5120 + below(w, 2048)));
    set(w, RCX, below(w, 20));
    if (backwards) put(w, 0xfd, 1);
    unsigned start = w->at;
    if (below(w, 4)) put(w, 0xf3, 1);
    if (below(w, 2)) put(w, 0x48, 1);
    put(w, opcode, 1);
    w->sequence->length_at[start] = (uint8_t)(w->at - start);
    if (backwards) put(w, 0xfc, 1);
}

/* Each of these faults, and the handler skips it. */
static void trap(struct writer *w) {
    static const char *const on_bad_stack[] = {
        "\x41\x53", "\x41\x5a", "\xc3", "\xff\xd0", "\xe8\x01\x01\x01\x01", "\x9c", "\x9d"};
    if (!w->recipe->faults) return;
    bool switches = below(w, 2);
    if (switches) legacy(w, 0, "\x89", QUAD, RSP, in_arena(OWN_SP), 0);
    if (switches) set(w, RAX, w->recipe->arena);
    if (switches) set(w, RSP, w->recipe->arena + GUARD_AT + 4096);
    unsigned start = w->at;
    put_text(w, switches ? on_bad_stack[below(w, 7)] : below(w, 2) ? "\xcc" : "\x0f\x0b");
    w->sequence->length_at[start] = (uint8_t)(w->at - start);
    if (switches) legacy(w, 0, "\x8b", QUAD, RSP, in_arena(OWN_SP), 0);
}

static void system_call(struct writer *w) {
    if (w->recipe->steppable) return;
    set(w, RAX, 1000); /* there is none */
    put_text(w, "\x0f\x05");
}

/* ---- Pieces that hold others ---- */

static void pieces(struct writer *w, unsigned count);

static void nested(struct writer *w) {
    w->depth++;
    pieces(w, w->depth > DEEPEST ? 0 : below(w, 5));
    w->depth--;
}

static unsigned open_jump(struct writer *w, const char *opcode) {
    put_text(w, opcode);
    put(w, 0, 4);
    return w->at;
}

static void aim(struct writer *w, unsigned jump, unsigned target) {
    uint32_t distance = target - jump;
    memcpy(w->sequence->code + jump - 4, &distance, 4);
}

static void branch(struct writer *w) {
    bool after_short = below(w, 4) == 0;
    if (after_short) { /* jrcxz or a loop instruction, over a jump */
        if (below(w, 2)) set(w, RCX, below(w, 3));
        put(w, (0xe0 + below(w, 4)) | 5 << 8, 2);
    }
    unsigned jump =
        open_jump(w, after_short ? "\xe9" : (char[]){0x0f, (char)(0x80 | below(w, 16)), 0});
    nested(w);
    aim(w, jump, w->at);
}

/* The second kind closes with no instruction that sets the flags. */
static void loop(struct writer *w) {
    struct operand counter = in_arena(OWN_COUNTERS + 8 * w->depth);
    set(w, RCX, 1 + below(w, w->depth ? 4 : 60));
    legacy(w, 0, "\x89", QUAD, RCX, counter, 0);
    unsigned head = w->at;
    nested(w);
    if (below(w, 2)) {
        legacy(w, 0, "\xff", QUAD, 1, counter, 0);
        aim(w, open_jump(w, "\x0f\x85"), head);
        return;
    }
    legacy(w, 0, "\x8b", QUAD, RCX, counter, 0);
    put_text(w, "\x48\x8d\x49\xff"); /* lea rcx, [rcx - 1] */
    legacy(w, 0, "\x89", QUAD, RCX, counter, 0);
    put_text(w, "\xe3\x05");
    aim(w, open_jump(w, "\xe9"), head);
}

/* call is /2 and jmp is /4. */
static void transfer_indirectly(struct writer *w, unsigned extension, unsigned target) {
    unsigned number = any_register(w);
    set(w, number, w->recipe->arena + target);
    if (below(w, 2)) {
        legacy(w, 0, "\xff", LONG, extension, in_register(number), 0);
        return;
    }
    legacy(w, 0, "\x89", QUAD, number, in_arena(OWN_TARGET), 0);
    legacy(w, 0, "\xff", LONG, extension, address_of(w, OWN_TARGET), 0);
}

static void call(struct writer *w) {
    bool takes_argument = below(w, 4) == 0;
    unsigned over = open_jump(w, "\xe9"), function = w->at;
    nested(w);
    put(w, takes_argument ? 0x0008c2 : 0xc3, takes_argument ? 3 : 1);
    aim(w, over, w->at);
    if (takes_argument) put(w, 0x50, 1);
    if (below(w, 2))
        aim(w, open_jump(w, "\xe8"), function);
    else
        transfer_indirectly(w, 2, function);
}

/* To the middle of code that is also reached in order, by jmp or by a ret that matches no call. */
static void jump_into_code(struct writer *w) {
    unsigned over = open_jump(w, below(w, 2) ? "\x0f\x88" : "\xe9");
    nested(w);
    unsigned middle = w->at;
    nested(w);
    unsigned out = open_jump(w, "\xe9");
    aim(w, over, w->at);
    if (below(w, 2)) {
        transfer_indirectly(w, 4, middle);
    } else {
        set(w, R11, w->recipe->arena + middle);
        put_text(w, "\x41\x53\xc3");
    }
    aim(w, out, w->at);
}

static void push_and_pop(struct writer *w) {
    bool flags = !w->recipe->steppable && below(w, 4) == 0;
    unsigned from = any_register(w), to = any_register(w);
    if (flags)
        put(w, 0x9c, 1);
    else if (below(w, 3) == 0)
        legacy(w, 0, "\xff", LONG, 6, address_of(w, DATA_AT + below(w, 999)), 0);
    else
        put(w, (0x40 | from >> 3) | (0x50 | (from & 7)) << 8, 2);
    nested(w);
    if (flags && below(w, 2))
        put(w, 0x9d, 1);
    else if (below(w, 3) == 0)
        legacy(w, 0, "\x8f", LONG, 0, address_of(w, DATA_AT + below(w, 999)), 0);
    else
        put(w, (0x40 | to >> 3) | (0x58 | (to & 7)) << 8, 2);
}

static void pieces(struct writer *w, unsigned count) {
    static void (*const kinds[])(struct writer *) = {
        arithmetic, arithmetic, arithmetic,     arithmetic,   move,   move,   move,
        unary,      unary,      unary,          vector,       vector, string, trap,
        loop,       call,       jump_into_code, push_and_pop, branch, branch, system_call,
    };
    while (count-- && w->at < CODE_SIZE - 2048) kinds[below(w, sizeof kinds / sizeof *kinds)](w);
}

void generate(struct sequence *sequence, const struct recipe *recipe) {
    struct writer w = {sequence, recipe, recipe->seed, 0, 0};
    memset(sequence, 0, sizeof *sequence);
    pieces(&w, PIECES);
    legacy(&w, 0, "\xff", LONG, 4, in_arena(OWN_EXIT), 0);
}
