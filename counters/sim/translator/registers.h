/* The general registers of x86-64, by their numbers in machine code; its flags and lengths. */
#pragma once

// clang-format off
enum gpr {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    GPR_COUNT,
    NO_GPR = GPR_COUNT,
};
// clang-format on

/* Of rseq(2): where an area has its critical section, and what glibc registers it with. */
enum { RSEQ_CS_OFFSET = 8, GLIBC_RSEQ_SIGNATURE = 0x53053053 };

enum { MAX_INSTRUCTION_LENGTH = 15, SYSCALL_LENGTH = 2 };

enum {
    ARITHMETIC_FLAGS = 0x8d5,
    FLAG_TRAP = 1 << 8,
    FLAG_DIRECTION = 1 << 10,
    FLAG_RESUME = 1 << 16,
};
