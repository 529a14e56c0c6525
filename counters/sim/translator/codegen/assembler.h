/* The few x86-64 instructions that the translator inserts. Each function writes one at `*at` and
 * advances that. None of them touches the flags. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "counters/sim/translator/codegen/opcodes.h"
#include "counters/sim/translator/registers.h"

struct address {
    uint8_t base, index, scale;
    uint8_t segment; /* a prefix, or 0 */
    int32_t displacement;
    bool address32;
};

static inline struct address at_register(enum gpr base, int32_t displacement) {
    return (struct address){.base = (uint8_t)base, .index = NO_GPR, .displacement = displacement};
}

static inline struct address at_sum(enum gpr base, enum gpr index, int32_t displacement) {
    return (struct address){(uint8_t)base, (uint8_t)index, 1, 0, displacement, false};
}

/* A field of struct thread. */
static inline struct address in_thread(int32_t offset) {
    return (struct address){NO_GPR, NO_GPR, 0, PREFIX_GS, offset, false};
}

/* So many bytes from where r11 points in the journal. */
static inline struct address in_journal(int32_t displacement) {
    return (struct address){R11, NO_GPR, 0, PREFIX_GS, displacement, true};
}

static inline void put_bytes(uint8_t **at, const void *bytes, size_t size) {
    memcpy(*at, bytes, size);
    *at += size;
}

#define PUT(at, ...)                                                                               \
    put_bytes(at, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void put_byte(uint8_t **at, unsigned value) {
    *(*at)++ = (uint8_t)value;
}

static inline void put_32(uint8_t **at, uint32_t value) {
    put_bytes(at, &value, sizeof value);
}

static inline bool fits_8(int64_t value) {
    return value == (int8_t)value;
}

static inline bool fits_32(int64_t value) {
    return value == (int32_t)value;
}

/* Most operands are constants, and inlining folds their encoding away. */
#define FOLDED __attribute__((always_inline)) static inline

/* The ModRM byte, with its SIB byte and displacement. */
FOLDED void put_address(uint8_t **at, unsigned reg, struct address address) {
    bool no_base = address.base == NO_GPR, no_index = address.index == NO_GPR;
    bool bare = no_base || (address.displacement == 0 && (address.base & 7) != RM_RIP);
    unsigned mod = bare                           ? MOD_NO_DISPLACEMENT
                   : fits_8(address.displacement) ? MOD_DISPLACEMENT8
                                                  : MOD_DISPLACEMENT32;
    if (no_base || !no_index || (address.base & 7) == RM_SIB) {
        put_byte(at, MODRM(mod, reg, RM_SIB));
        unsigned index =
            no_index ? SIB_NO_INDEX : __builtin_ctz(address.scale) << 3 | (address.index & 7);
        put_byte(at, index << 3 | (no_base ? SIB_NO_BASE : address.base & 7));
    } else {
        put_byte(at, MODRM(mod, reg, address.base));
    }
    if (mod == MOD_DISPLACEMENT8) put_byte(at, (unsigned)address.displacement);
    if (mod == MOD_DISPLACEMENT32 || no_base) put_32(at, (uint32_t)address.displacement);
}

enum width { WIDTH_32, WIDTH_64 };

FOLDED void put_operation(uint8_t **at, enum width width, unsigned opcode, unsigned reg,
                          struct address address) {
    unsigned rex = width * REX_W | (reg >> 3) * REX_R | (address.index >> 3 & 1) * REX_X |
                   (address.base >> 3 & 1) * REX_B;
    uint8_t *next = *at; /* a byte's store could alias `*at`, which would be read again each time */
    if (address.segment) put_byte(&next, address.segment);
    if (address.address32) put_byte(&next, PREFIX_ADDRESS32);
    if (rex) put_byte(&next, REX | rex);
    put_byte(&next, opcode);
    put_address(&next, reg, address);
    *at = next;
}

FOLDED void put_load(uint8_t **at, enum gpr to, struct address from) {
    put_operation(at, WIDTH_64, OP_MOV_REG_RM, to, from);
}

FOLDED void put_store(uint8_t **at, struct address to, enum gpr from) {
    put_operation(at, WIDTH_64, OP_MOV_RM_REG, from, to);
}

FOLDED void put_lea(uint8_t **at, enum gpr to, struct address from) {
    put_operation(at, WIDTH_64, OP_LEA, to, from);
}

FOLDED void put_store_32(uint8_t **at, struct address to, uint32_t value) {
    put_operation(at, WIDTH_32, OP_MOV_RM_IMM, 0, to);
    put_32(at, value);
}

FOLDED void put_store_16(uint8_t **at, struct address to, uint16_t value) {
    put_byte(at, PREFIX_16_BITS);
    put_operation(at, WIDTH_32, OP_MOV_RM_IMM, 0, to);
    put_bytes(at, &value, sizeof value);
}

static inline void put_move(uint8_t **at, enum gpr to, enum gpr from) {
    PUT(at, REX | REX_W | (from >> 3) * REX_R | (to >> 3) * REX_B, OP_MOV_RM_REG,
        MODRM(MOD_REGISTER, from, to));
}

static inline void put_constant(uint8_t **at, enum gpr to, uint64_t value) {
    bool wide = value > UINT32_MAX;
    if (wide || to >= R8) put_byte(at, REX | wide * REX_W | (to >> 3) * REX_B);
    put_byte(at, OP_MOV_REG_IMM | (to & 7));
    put_bytes(at, &value, wide ? 8 : 4);
}

/* Points the 32-bit field of a branch or rip-relative operand, which must end its instruction. */
static inline void set_relative(uint8_t *field, const uint8_t *target) {
    int64_t distance = (intptr_t)target - (intptr_t)(field + sizeof(int32_t));
    assert(fits_32(distance));
    put_32(&field, (uint32_t)distance);
}

static inline uint8_t displacement_8(const uint8_t *from, const uint8_t *target) {
    assert(fits_8(target - from));
    return (uint8_t)(target - from);
}

/* These return the 32-bit field. With a NULL target it is left to be set later. */
static inline uint8_t *put_relative(uint8_t **at, const uint8_t *target) {
    uint8_t *field = *at;
    *at += 4;
    if (target) set_relative(field, target);
    return field;
}

static inline uint8_t *put_jump(uint8_t **at, const uint8_t *target) {
    put_byte(at, OP_JMP_REL32);
    return put_relative(at, target);
}

static inline uint8_t *put_call(uint8_t **at, const uint8_t *target) {
    put_byte(at, OP_CALL_REL32);
    return put_relative(at, target);
}

static inline uint8_t *put_branch(uint8_t **at, unsigned condition, const uint8_t *target) {
    PUT(at, OP_ESCAPE, OP_JCC_REL32 | condition);
    return put_relative(at, target);
}

static inline void put_load_relative(uint8_t **at, enum gpr to, const uint8_t *from) {
    PUT(at, REX | REX_W | (to >> 3) * REX_R, OP_MOV_REG_RM, MODRM(MOD_NO_DISPLACEMENT, to, RM_RIP));
    put_relative(at, from);
}

static inline void put_lea_relative(uint8_t **at, enum gpr to, const uint8_t *from) {
    PUT(at, REX | REX_W | (to >> 3) * REX_R, OP_LEA, MODRM(MOD_NO_DISPLACEMENT, to, RM_RIP));
    put_relative(at, from);
}

/* Up to 3 bytes, as one instruction. */
static inline void put_nop(uint8_t **at, unsigned size) {
    static const uint8_t nops[][3] = {{0}, {0x90}, {0x66, 0x90}, {0x0f, 0x1f, 0x00}};
    assert(size <= sizeof *nops);
    put_bytes(at, nops[size], size);
}
