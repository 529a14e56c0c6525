/* Looks at a running process whose threads are all in ptrace stops, without changing it. Each
 * function returns NULL, or why the process can't be simulated. */
#pragma once

#include <sys/types.h>

#include "counters/sim/translator/join_block.h"

const char *survey_thread(pid_t tid, struct joined_thread *thread);

/* Fills in the block's `memory`, for the caller to free, and the top of the main stack. */
const char *survey_memory(pid_t tid, struct join_block *block);
