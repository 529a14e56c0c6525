/* What papitree hands to the runtime in a process that is already running. It lies at the end of
 * the image, above a stack. */
#pragma once

#include "counters/sim/translator/boot_block.h"
#include "counters/sim/translator/registers.h"

/* How the system call in which a thread was stopped is to go on. */
enum stopped_call {
    STOPPED_OUTSIDE_CALL,
    STOPPED_ALWAYS_RESTARTS, /* ERESTARTNOINTR */
    STOPPED_RESTARTABLE,     /* ERESTARTSYS: unless a handler without SA_RESTART runs first */
    STOPPED_FRAGILE,         /* ERESTARTNOHAND and ERESTART_RESTARTBLOCK: unless any handler does */
};

/* Its registers are those with which the kernel would resume it: at the call, if it restarts. */
struct joined_thread {
    uint64_t registers[GPR_COUNT], rip, flags, fs_base, signal_mask;
    uint64_t rseq_area; /* 0 if it has none, or the kernel doesn't tell */
    uint32_t call;      /* an enum stopped_call */
    uint64_t thread;    /* in the answer: its struct thread, or 0 if the runtime can't start */
};

struct joined_memory {
    struct code_region code;
    bool executable, shared;
    bool is_segment; /* of System V, whose shmid stands in for an inode */
    uint64_t device, inode;
};

struct join_block {
    struct boot boot; /* without regions */
    uint64_t reservation;
    uint64_t thread_count, memory_count;
    struct joined_thread *threads;
    struct joined_memory *memory;
};

/* The end of borrow_stub in start/joining.S. */
struct borrowed_state {
    uint64_t rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, rip, signal_mask;
};
