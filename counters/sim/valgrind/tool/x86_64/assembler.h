/* The few x86-64 instructions that a block's frame is made of. rbp points to the guest's registers,
 * and rax is free between two statements of the IR. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct assembler {
    uint8_t *start, *next;
};

enum { CONDITION_NOT_EQUAL = 5, CONDITION_ABOVE = 7, CONDITION_SIGN = 8, CONDITION_ALWAYS = 16 };

static inline uint32_t assembler_offset(const struct assembler *code) {
    return code->next - code->start;
}

static inline void assembler_bytes(struct assembler *code, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) code->next[i] = ((const uint8_t *)bytes)[i];
    code->next += size;
}

#define ASSEMBLE(code, ...)                                                                        \
    assembler_bytes(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* A number's bytes, for ASSEMBLE. */
#define LE32(n) (uint8_t)(n), (uint8_t)((n) >> 8), (uint8_t)((n) >> 16), (uint8_t)((n) >> 24)
#define LE64(n) LE32(n), LE32((n) >> 32)

/* Returns the offset of the jump's end, for assembler_land. */
static inline uint32_t assembler_jump(struct assembler *code, int condition) {
    if (condition == CONDITION_ALWAYS)
        ASSEMBLE(code, 0xe9, LE32(0));
    else
        ASSEMBLE(code, 0x0f, 0x80 | condition, LE32(0));
    return assembler_offset(code);
}

static inline void assembler_aim(uint8_t *jump_end, const uint8_t *target) {
    int32_t distance = (int32_t)(target - jump_end);
    __builtin_memcpy(jump_end - sizeof distance, &distance, sizeof distance);
}

/* Makes an earlier jump come here. */
static inline void assembler_land(const struct assembler *code, uint32_t jump_end) {
    assembler_aim(code->start + jump_end, code->next);
}

/* Stores a number at offset(%rbp), and changes no register or flag. */
static inline void assembler_store_number(struct assembler *code, int offset, uint64_t number) {
    if (number <= INT32_MAX)
        ASSEMBLE(code, 0x48, 0xc7, 0x85, LE32(offset), LE32(number));
    else
        ASSEMBLE(code, 0xc7, 0x85, LE32(offset), LE32(number), 0xc7, 0x85, LE32(offset + 4),
                 LE32(number >> 32));
}
