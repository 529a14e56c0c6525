/* A process that has left the simulator keeps the runtime's code and a few pages for each thread,
 * since no thread can unmap what it is running. For a process that papitree has joined, and has
 * detached from, this takes those out too. It also works after a papitree that was killed, whose
 * sleeping threads it first wakes, so that they leave. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* False if something of the simulator's has had to stay. */
bool sweep_process(pid_t pid);
