/* The cycles that a system call takes in the kernel, for kernel-cost. Time asleep is none of it. */
#pragma once

#include "counters/sim/channel/task/call_effects.h"

/* A successful exec, which also pays for mapping the program's code and for the process's end. */
enum { COST_EXEC = 800000 };

/* What is known before the call. */
uint32_t call_cost(uint64_t number);

/* What a call that has succeeded adds to that, for the bytes that it copied. */
uint64_t call_copy_cost(const struct finished_call *call);
