/* Reads the guest's code, just far enough to tell whether the flags matter to it. It needs neither
 * libc nor Valgrind. */
#pragma once

#include "counters/sim/valgrind/tool/store.h"

enum { LOOKAHEAD_INSTRUCTIONS = 12 };

/* If the code at `start` is sure to set all the arithmetic flags before anything reads them, lists
 * the instructions up to there and returns their number. Else returns 0. It reads only `code`. */
size_t lookahead_to_new_flags(const uint8_t *start, struct code_range code,
                              struct code_range instructions[LOOKAHEAD_INSTRUCTIONS]);

bool lookahead_is_conditional_jump(const uint8_t *instruction);
