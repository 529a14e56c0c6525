/* The core sets up a record for every possible thread at each start and each fork, which is slow
 * even for its usual 500. Here it knows of few, and is told of more as they are needed. */
#pragma once

#include <stdbool.h>

/* These bracket each system call. */
void threads_before_call(void);
void threads_after_call(void);

/* Before a thread is made. False if there are SIM_MAX_THREADS already. */
bool threads_make_room(void);
