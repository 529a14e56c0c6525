/* The part of the runtime's state that leaving.h looks after. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct group_leaving {
    uint32_t reason;    /* an enum native_reason, once one of the threads has to go native */
    uint32_t done;      /* the program's own handlers are back in place; a futex */
    uint32_t untidy;    /* threads that have yet to give back GS and their memory; a futex */
    uint32_t finishing; /* the threads that are leaving, and have system calls yet to make */
};

enum { REMOVAL_STACK_SIZE = 4096 };

struct process_leaving {
    bool unmapped;   /* every thread is native, and the cache, exchange and model are gone */
    bool overlapped; /* the program has taken some of our addresses */
    _Alignas(16) uint8_t stack[REMOVAL_STACK_SIZE]; /* for remove_simulator */
};
