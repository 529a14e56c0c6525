/* Makes a random, terminating sequence of x86-64 instructions. It shares no code with the
 * translator, so that an error in one can't hide the same error in the other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An arena: the code, then data, a stack, and a page that can't be touched. */
enum {
    CODE_SIZE = 32 << 10,
    DATA_AT = CODE_SIZE,
    DATA_SIZE = 8 << 10,
    OWN_AT = DATA_AT + DATA_SIZE, /* words for the sequence's own bookkeeping */
    STACK_AT = OWN_AT + 4096,
    STACK_SIZE = 8 << 10,
    GUARD_AT = STACK_AT + STACK_SIZE,
    ARENA_SIZE = GUARD_AT + 8192,
};

/* The sequence ends by jumping to the address in this word. */
enum {
    OWN_EXIT = OWN_AT,
    OWN_SP = OWN_AT + 8,
    OWN_TARGET = OWN_AT + 16,
    OWN_COUNTERS = OWN_AT + 24
};

struct recipe {
    uint64_t arena, fs_base;
    uint64_t seed;
    bool faults;    /* with accesses to the guard page, and traps */
    bool steppable; /* without instructions that show the trap flag */
};

struct sequence {
    uint8_t code[CODE_SIZE];
    uint8_t length_at[CODE_SIZE]; /* of each instruction that may fault */
};

uint64_t next_random(uint64_t *state);
void generate(struct sequence *sequence, const struct recipe *recipe);
