#include "counters/sim/valgrind/tool/x86_64/lookahead.h"

enum { MAX_PREFIXES = 3, MAX_LENGTH = 16, REX_W = 8, ESCAPE = 0x0f };

enum effect { UNKNOWN, LEAVES_FLAGS, SETS_FLAGS, JUMPS };

/* The sizes of an immediate operand that depend on the prefixes. */
enum { UP_TO_4 = 5, UP_TO_8 = 6 };

/* `forms` is 0 if no ModRM byte follows, and else has a bit for each value that its middle field
 * may have. Whatever is not listed may read the flags. */
struct opcode {
    uint8_t effect, forms, immediate;
};

enum { ANY = 0xff, FIRST = 1, NO_CARRY = 0xf3 };

#define ARITHMETIC(first)                                                                          \
    [(first)...(first) + 3] = {SETS_FLAGS, ANY, 0}, [(first) + 4] = {SETS_FLAGS, 0, 1},            \
                         [(first) + 5] = {SETS_FLAGS, 0, UP_TO_4}

static const struct opcode plain[256] = {
    ARITHMETIC(0x00),                             /* add */
    ARITHMETIC(0x08),                             /* or */
    ARITHMETIC(0x20),                             /* and */
    ARITHMETIC(0x28),                             /* sub */
    ARITHMETIC(0x30),                             /* xor */
    ARITHMETIC(0x38),                             /* cmp */
    [0x50 ... 0x5f] = {LEAVES_FLAGS, 0, 0},       /* push, pop */
    [0x63] = {LEAVES_FLAGS, ANY, 0},              /* movslq */
    [0x80] = {SETS_FLAGS, NO_CARRY, 1},           /* the first six, with a number */
    [0x81] = {SETS_FLAGS, NO_CARRY, UP_TO_4},     /* the same */
    [0x83] = {SETS_FLAGS, NO_CARRY, 1},           /* the same */
    [0x84 ... 0x85] = {SETS_FLAGS, ANY, 0},       /* test */
    [0x88 ... 0x8b] = {LEAVES_FLAGS, ANY, 0},     /* mov */
    [0x8d] = {LEAVES_FLAGS, ANY, 0},              /* lea */
    [0x90] = {LEAVES_FLAGS, 0, 0},                /* nop */
    [0x98 ... 0x99] = {LEAVES_FLAGS, 0, 0},       /* cltq, cqto */
    [0xa8] = {SETS_FLAGS, 0, 1},                  /* test */
    [0xb8 ... 0xbf] = {LEAVES_FLAGS, 0, UP_TO_8}, /* mov */
    [0xc6] = {LEAVES_FLAGS, FIRST, 1},            /* mov */
    [0xc7] = {LEAVES_FLAGS, FIRST, UP_TO_4},      /* mov */
    [0xe8 ... 0xe9] = {JUMPS, 0, 4},              /* call, jmp */
    [0xeb] = {JUMPS, 0, 1},                       /* jmp */
    [0xf6] = {SETS_FLAGS, FIRST, 1},              /* test */
    [0xf7] = {SETS_FLAGS, FIRST, UP_TO_4},        /* test */
};

static const struct opcode escaped[256] = {
    [0x10 ... 0x11] = {LEAVES_FLAGS, ANY, 0}, /* movups, movsd */
    [0x1e ... 0x1f] = {LEAVES_FLAGS, ANY, 0}, /* endbr64, nop */
    [0x28 ... 0x29] = {LEAVES_FLAGS, ANY, 0}, /* movaps */
    [0xb6 ... 0xb7] = {LEAVES_FLAGS, ANY, 0}, /* movz */
    [0xbe ... 0xbf] = {LEAVES_FLAGS, ANY, 0}, /* movs */
};

struct instruction {
    enum effect effect;
    const uint8_t *end, *next;
};

/* Of a ModRM byte and the address that follows it. */
static size_t operand_length(const uint8_t *bytes) {
    unsigned mode = bytes[0] >> 6;
    if (mode == 3) return 1;
    bool indexed = (bytes[0] & 7) == 4;
    bool without_base = mode == 0 && (bytes[indexed] & 7) == 5;
    return 1 + indexed + (mode == 1 ? 1 : mode == 2 || without_base ? 4 : 0);
}

static int32_t distance(const uint8_t *bytes, size_t size) {
    if (size == 1) return (int8_t)*bytes;
    int32_t number;
    __builtin_memcpy(&number, bytes, sizeof number);
    return number;
}

static bool is_prefix(uint8_t byte) {
    return byte == 0x66 || byte == 0x2e || byte == 0x64 || byte == 0xf2 || byte == 0xf3;
}

static struct instruction decode(const uint8_t *at) {
    size_t size = 4;
    for (int i = 0; i < MAX_PREFIXES && is_prefix(*at); i++)
        if (*at++ == 0x66) size = 2;
    if (*at >> 4 == 4 && *at++ & REX_W) size = 8;
    struct opcode opcode = *at == ESCAPE ? escaped[*++at] : plain[*at];
    at++;
    if ((opcode.forms && !(opcode.forms >> (*at >> 3 & 7) & 1)) ||
        (opcode.effect == JUMPS && size == 2))
        return (struct instruction){.effect = UNKNOWN};
    if (opcode.forms) at += operand_length(at);
    if (opcode.immediate == UP_TO_4 && size == 8) size = 4;
    const uint8_t *end = at + (opcode.immediate >= UP_TO_4 ? size : opcode.immediate);
    return (struct instruction){opcode.effect, end,
                                opcode.effect == JUMPS ? end + distance(at, end - at) : end};
}

size_t lookahead_to_new_flags(const uint8_t *start, struct code_range code,
                              struct code_range instructions[LOOKAHEAD_INSTRUCTIONS]) {
    const uint8_t *at = start;
    for (size_t i = 0; i < LOOKAHEAD_INSTRUCTIONS && at >= code.start && at < code.end &&
                       code.end - at >= MAX_LENGTH;
         i++) {
        struct instruction instruction = decode(at);
        if (instruction.effect == UNKNOWN) break;
        instructions[i] = (struct code_range){at, instruction.end};
        if (instruction.effect == SETS_FLAGS) return i + 1;
        at = instruction.next;
    }
    return 0;
}

bool lookahead_is_conditional_jump(const uint8_t *instruction) {
    return instruction[0] >> 4 == 7 || (instruction[0] == ESCAPE && instruction[1] >> 4 == 8);
}
