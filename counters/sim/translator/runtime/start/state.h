/* The part of the runtime's state that start.h looks after. */
#pragma once

#include "counters/sim/translator/runtime/threads/state.h"

struct process_joining {
    bool is_whole; /* all of it has been mapped, so remove_simulator may run */
    /* For a process that papitree has joined: */
    bool admitted; /* papitree has sent every thread in */
    struct lock lock;
    const struct join_block *block; /* until the first thread to come in has read it */
};

struct thread_joining {
    uint64_t ticket;
    bool was_in_call; /* it was stopped in a system call, which it has to make again */
};
