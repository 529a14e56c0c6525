/* The parts of x86-64 machine code that the translator writes or recognises, named as in Intel's
 * manual. RM is the operand that ModRM's r/m field names. */
#pragma once

enum prefix {
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_16_BITS = 0x66,
    PREFIX_ADDRESS32 = 0x67,
    PREFIX_BND = 0xf2,
    PREFIX_VEX3 = 0xc4,
    PREFIX_VEX2 = 0xc5,
    PREFIX_EVEX = 0x62,
};

enum { REX = 0x40, REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1 };

/* The bytes after a VEX or EVEX prefix. The bits that extend a register's number are inverted. */
enum {
    VEX_NOT_R = 0x80,
    VEX_NOT_X = 0x40,
    VEX_NOT_B = 0x20,
    VEX_MAP_0F = 1,
    EVEX_NOT_R4 = 0x10,
    EVEX_B4 = 8,
    EVEX_MAP_MASK = 7,

    VEX_W = 0x80,
    VEX_NO_VVVV = 0x78,
    VEX_256_BITS = 4,
    EVEX_NOT_X4 = 4,
    VEX_F3 = 2,

    EVEX_512_BITS = 0x40,
    EVEX_NOT_V4 = 8,
};

enum opcode {
    OP_ADD_AL_IMM8 = 0x04,
    OP_ESCAPE = 0x0f, /* an enum escaped_opcode follows */
    OP_CMP_REG_RM = 0x3b,
    OP_PUSH_REG = 0x50,
    OP_POP_REG = 0x58,
    OP_PUSH_IMM32 = 0x68,
    OP_JCC_REL8 = 0x70,
    OP_GROUP1_RM8_IMM8 = 0x80,
    OP_GROUP1_RM_IMM = 0x81,
    OP_MOV_RM_REG = 0x89,
    OP_MOV_REG_RM = 0x8b,
    OP_LEA = 0x8d,
    OP_SAHF = 0x9e,
    OP_LAHF = 0x9f,
    OP_MOV_REG_IMM = 0xb8,
    OP_MOV_RM_IMM = 0xc7,
    OP_INT3 = 0xcc,
    OP_JRCXZ = 0xe3,
    OP_CALL_REL32 = 0xe8,
    OP_JMP_REL32 = 0xe9,
    OP_JMP_REL8 = 0xeb,
    OP_GROUP5_RM = 0xff,
};

enum escaped_opcode {
    OP_MOVDQU_RM_REG = 0x7f,
    OP_JCC_REL32 = 0x80,
    OP_SETCC = 0x90,
    OP_KMOV_RM_REG = 0x91,
    OP_MOVZX_REG_RM8 = 0xb6,
    OP_MOVZX_REG_RM16 = 0xb7,
    OP_GROUP8_RM_IMM8 = 0xba,
    OP_MOVSX_REG_RM8 = 0xbe,
    OP_BSWAP = 0xc8,
};

/* In a group, ModRM's reg field picks the operation. */
enum { GROUP1_CMP = 7, GROUP5_JMP = 4, GROUP5_PUSH = 6, GROUP8_BT = 4 };

enum condition {
    CONDITION_OVERFLOW = 0x0,
    CONDITION_CARRY = 0x2,
    CONDITION_NOT_EQUAL = 0x5,
    CONDITION_NOT_LESS = 0xd,
};

enum { MOD_NO_DISPLACEMENT, MOD_DISPLACEMENT8, MOD_DISPLACEMENT32, MOD_REGISTER };
enum { RM_SIB = 4, RM_RIP = 5, RM_CH = 5, SIB_NO_INDEX = 4, SIB_NO_BASE = 5 };

enum { JMP_REL8_LENGTH = 2, JMP_REL32_LENGTH = 5, LEA_RIP_LENGTH = 7 };

#define MODRM(mod, reg, rm) ((mod) << 6 | ((reg)&7) << 3 | ((rm)&7))
