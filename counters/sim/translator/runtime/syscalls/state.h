/* The part of the runtime's state that syscalls.h looks after. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread_calls {
    bool in_vfork;                 /* it waits for its child to exec or exit */
    bool vforked;                  /* its memory and its model belong to the thread that made it */
    bool is_process;               /* it shares the memory, but was made without CLONE_THREAD */
    bool exited;                   /* and its memory has to stay */
    struct thread *vfork_child;    /* kept for the next vfork */
    struct thread *waiting_parent; /* if it was made with CLONE_VM and CLONE_VFORK */
    const volatile uint64_t *rseq_cs; /* in the area that it has registered with rseq(2) */
};
