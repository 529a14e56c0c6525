/* One instruction of the program, reduced to what the translator needs of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "counters/sim/translator/registers.h"

enum instruction_kind {
    KIND_PLAIN,
    KIND_NOP,
    KIND_POPF,
    KIND_STRING, /* with a rep prefix */
    KIND_GATHER, /* or scatter */
    KIND_TILE,   /* an AMX load or store */
    /* All from here on end a straight run of code. */
    KIND_BRANCH,
    KIND_COUNT_BRANCH, /* jrcxz and loop, which have only an 8-bit form */
    KIND_CALL,
    KIND_INDIRECT_CALL,
    KIND_SYSCALL,
    /* And all from here on never go on to the next instruction. */
    KIND_JUMP,
    KIND_INDIRECT_JUMP,
    KIND_RETURN,
    KIND_TRAP,   /* ud2, hlt or int3 */
    KIND_NATIVE, /* the process has to go on natively from here */
};

enum encoding { ENCODING_LEGACY, ENCODING_REX, ENCODING_VEX2, ENCODING_VEX3 /* or EVEX, XOP */ };

struct memory_operand {
    int64_t displacement;
    uint8_t base, index, scale; /* enum gpr; a rip-relative operand has neither */
    uint8_t size_class, kind;   /* as in a record's tag */
    bool relative, fs, address32;
    bool loads;
};

struct gather {
    uint8_t index_register, mask_register, lanes, index_size;
    bool bit_mask; /* the mask is in a k register, not in a vector */
};

/* An AVX-512 mask that switches off elements of the memory operand. */
struct access_mask {
    uint8_t mask_register; /* 0 if there is none */
    uint8_t lanes;
    bool packs; /* compress or expand */
};

enum { MAX_ACCESSES = 2 };

struct instruction {
    const uint8_t *bytes;
    int64_t target;  /* the offset that a branch or rip-relative operand names; ret's operand */
    uint32_t offset; /* in its module */
    uint8_t length, kind;
    uint8_t native_reason;
    uint8_t condition;                     /* of a KIND_BRANCH */
    uint8_t encoding, prefix_at, modrm_at; /* prefix_at: where REX or VEX is, or REX would go */
    uint8_t target_register;               /* of an indirect branch, or NO_GPR */
    uint16_t reads, writes;                /* bits of enum gpr; `reads` leaves out addresses */
    uint16_t addresses;                    /* the registers in its memory operands */
    uint32_t vector_reads, vector_writes;  /* bits of the registers' numbers */
    uint16_t mnemonic;                     /* a ZydisMnemonic */
    bool locked;
    bool relative;                  /* it has a rip-relative operand, if only for lea */
    bool high_byte;                 /* it names ah, bh, ch or dh, and so can't take REX */
    bool sets_all_flags;            /* and reads none, and can't fault */
    bool reads_flags, writes_flags; /* any of the arithmetic ones */
    bool pushes;                    /* a store that is not among the operands */
    bool stores;
    bool zeroes;          /* xor or sub of a register with itself */
    uint8_t element_size; /* of a string, gather or masked instruction */
    uint8_t access_count;
    /* The bits whose flipping turns each r11 that it names into r10; none if that is impossible. */
    uint8_t rename_count, rename_at[3], rename_mask[3];
    union {
        struct gather gather;
        uint8_t tile_register;
    };
    struct access_mask mask;
    struct memory_operand accesses[MAX_ACCESSES];
};

static inline bool ends_straight_run(const struct instruction *instruction) {
    return instruction->kind >= KIND_BRANCH;
}

static inline bool falls_through(const struct instruction *instruction) {
    return instruction->kind < KIND_JUMP;
}

static inline bool is_direct_jump(const struct instruction *instruction) {
    return instruction->kind == KIND_BRANCH || instruction->kind == KIND_COUNT_BRANCH ||
           instruction->kind == KIND_JUMP;
}

/* How an instruction's last bytes are used. */
struct fields {
    uint8_t displacement_size, immediate_size;
    bool branches;   /* the immediate is a branch's distance */
    bool only_these; /* other values of the two change nothing else in struct instruction */
};

/* Decodes with Zydis. What that doesn't know is KIND_NATIVE. False if the `size` bytes end before
 * the instruction does. */
bool classify(const uint8_t *bytes, size_t size, uint32_t offset, struct instruction *instruction,
              struct fields *fields);

struct decoder;

struct decoder *decoder_create(void);
void decoder_destroy(struct decoder *decoder);

/* The same as classify, but faster, since it remembers that one's results. */
bool decode(struct decoder *decoder, const uint8_t *bytes, size_t size, uint32_t offset,
            struct instruction *instruction);
