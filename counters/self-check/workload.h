/* `self-check LOOP_LINES CHASE_LINES` runs two children, one after the other. Each follows a ring
 * of pointers, one to a cache line, for a known number of loads. Both sizes are powers of two. */
#pragma once

enum { SELF_CHECK_LINE = 64, SELF_CHECK_LOOP_LOADS = 1 << 22, SELF_CHECK_CHASE_LOADS = 1 << 18 };
