/* What the runtime knows of a simulated process. It has no globals, because its code is shared and
 * is never relocated: everything hangs from the struct thread that GS points at. */
#pragma once

#include <signal.h>
#include <stddef.h>

#include "counters/sim/translator/protocol.h"
#include "counters/sim/translator/registers.h"

enum { SIGNAL_COUNT = 64, PAGE_BYTES = 4096 };

/* As rt_sigaction takes it. */
struct action {
    uint64_t handler, flags, restorer, mask;
};

/* The threads that share signal handlers. They go native together. Several groups share a process's
 * memory only after vfork, or a clone with CLONE_VM alone. */
struct group {
    uint32_t leaving;   /* an enum native_reason, once one of them has to go native */
    uint32_t left;      /* the program's own handlers are back in place; a futex */
    uint32_t finishing; /* the threads that are leaving, and have system calls yet to make */
    uint64_t caught;    /* the signals for which the kernel may have our handler */
    /* Our handler reads an action without a lock, so a new one goes into the other half. */
    uint8_t current[SIGNAL_COUNT];
    struct action actions[SIGNAL_COUNT][2];
};

/* The software-reserved bytes of an fxsave area, in which the kernel describes a signal frame. */
struct frame_format {
    uint32_t magic, extended_size;
    uint64_t features;
    uint32_t state_size, padding[7];
};

/* A signal that the kernel has delivered to us, and that the program has yet to get. */
struct held_signal {
    siginfo_t info;
    struct action action;
    uint64_t mask; /* to restore when the handler returns */
    uint64_t
        base_mask; /* what the handler's mask is added to: differs in sigsuspend and its like */
    uint64_t context_flags, segments, error, trap, fault_address, fault_flags;
    struct frame_format format;
    bool ended_syscall;
};

struct log_entry {
    uint32_t cursor, kind;
    uint64_t sp, value, second_value;
};

struct frame {
    uint64_t sp, return_address;
};

enum { MAX_FRAMES = 1 << 16, LOG_ENTRIES = 4 * BATCH_INSTRUCTIONS };

/* With --stacks. */
struct profile {
    struct log_entry *log;
    struct frame *frames; /* a ring, in which the innermost MAX_FRAMES are known */
    uint64_t depth, known;
    struct model_sampler sampler;
    uint64_t gap, random;
    struct log_entry allocation; /* the call of an allocator that has not returned; or kind 0 */
};

enum phase {
    PHASE_RUNNING,
    PHASE_IN_SYSCALL, /* it looks at its group before it touches anything shared again */
    PHASE_GONE,
};

enum { VECTOR_STATE_SIZE = 2688 }; /* xsave's layout, up to the end of AVX-512's registers */

struct thread {
    /* Translated code and the assembly use these, by the offsets of layout.h. */
    uint64_t registers[GPR_COUNT];
    uint64_t flags;
    uint64_t cursor, limit, bias;
    struct thread *self;
    uint64_t target, resume;
    uint32_t exit, pending;
    uint64_t fs_base, stack, caller_sp;
    struct log_entry *log_end;
    uint64_t hosts_address;
    uint64_t before_string[3];
    uint8_t indexes[64], lanes[32];
    uint64_t iret[5];

    /* Where the program stands. If this is 0 and `resume` is not, that host's point tells. */
    uint64_t rip;
    uint32_t phase;
    uint32_t attention; /* there is a signal, stale code or a reason to leave */
    uint32_t batch_instructions;
    bool probing; /* it is jumping to `rip` itself, to get the real fault */
    bool vforked; /* its memory and its model belong to the thread that made it */
    bool vectors_saved;
    uint64_t stale_start, stale_end; /* code that another thread has invalidated */

    struct process *process;
    struct group *group;
    struct thread *next;
    struct thread *vfork_child; /* kept for the next vfork */
    struct model_thread *model;
    struct slot *slot;
    struct ring *ring;
    uint64_t ticket;
    uint64_t counts[SIM_COUNTS];
    const volatile uint64_t *rseq_cs; /* in the area that it has registered with rseq(2) */
    uint64_t program_mask;            /* its signal mask, while the runtime has blocked more */
    stack_t program_stack;            /* what the program believes to be its sigaltstack */
    struct profile profile;
    struct held_signal held;
    _Alignas(64) uint8_t vector_state[VECTOR_STATE_SIZE];
    struct group own_group;
};

#define IS_AT(field, offset) _Static_assert(offsetof(struct thread, field) == (offset), #field)
IS_AT(flags, THREAD_FLAGS);
IS_AT(cursor, THREAD_CURSOR);
IS_AT(limit, THREAD_LIMIT);
IS_AT(bias, THREAD_BIAS);
IS_AT(target, THREAD_TARGET);
IS_AT(resume, THREAD_RESUME);
IS_AT(exit, THREAD_EXIT);
IS_AT(pending, THREAD_PENDING);
IS_AT(fs_base, THREAD_FS_BASE);
IS_AT(stack, THREAD_STACK);
IS_AT(self, THREAD_SELF);
IS_AT(log_end, THREAD_LOG);
IS_AT(hosts_address, THREAD_HOSTS_ADDRESS);
IS_AT(before_string, THREAD_STRING);
IS_AT(indexes, THREAD_INDEXES);
IS_AT(lanes, THREAD_LANES);
IS_AT(caller_sp, THREAD_CALLER_SP);
IS_AT(iret, THREAD_IRET);
#undef IS_AT
_Static_assert(sizeof(struct thread) <= THREAD_RETURN_KEYS, "the arrays follow struct thread");

struct lock {
    uint32_t state; /* a futex */
    const struct thread *owner;
};

struct region {
    struct code_region code;
    uint32_t module; /* 0 if it is changeable, or from a file but not yet run */
    bool executed;
};

struct jump_entry {
    uint64_t key, host;
};

enum { MAX_REGIONS = 4096, CHANGEABLE_BITS = 16 };

struct process {
    uint64_t module_bases[MAX_MODULES];
    const struct cache_header *cache;
    struct exchange *exchange;
    uint64_t reservation, reservation_size, cache_size, exchange_size;
    struct run_settings settings;
    struct model_process *model;
    uint64_t model_size, thread_size;
    uint64_t first_sp;
    char name[PROGRAM_NAME_SIZE];
    struct heap *heap; /* with --data */
    bool unmapped;     /* every thread is native, and the cache, exchange and model are gone */
    bool model_is_shared;
    struct lock model_lock;

    struct lock lock; /* for all below, the heap, and the writing of actions */
    struct thread *threads;
    uint32_t retirements; /* as last seen in the cache */
    uint32_t region_count;
    struct region regions[MAX_REGIONS];                 /* in the order of their addresses */
    struct jump_entry changeable[1 << CHANGEABLE_BITS]; /* the latest units of changeable code */
};

_Static_assert(sizeof(struct process) <= IMAGE_RUNTIME, "the runtime's code follows");

/* An instruction makes two records at most, and those of bulk.c may fill one batch beforehand. */
_Static_assert((BATCH_INSTRUCTIONS + 2 * (BATCH_INSTRUCTIONS + 3 * MAX_UNIT_INSTRUCTIONS) +
                MODEL_RECORD_PADDING) *
                       RECORD_SIZE <=
                   JOURNAL_SIZE,
               "the journal can't overrun");
_Static_assert(BATCH_INSTRUCTIONS + 3 * MAX_UNIT_HITS <
                   1 << (CURSOR_INSTRUCTIONS_SHIFT - CURSOR_HITS_SHIFT),
               "the hits can't overflow");

/* Of the cursor, or its lower half. */
static inline size_t records_before(uint64_t cursor) {
    return ((uint32_t)cursor - THREAD_JOURNAL) / RECORD_SIZE;
}

static inline uint64_t *thread_journal(const struct thread *thread) {
    return (uint64_t *)((uintptr_t)thread + THREAD_JOURNAL);
}

/* The program's address for a point of the code cache. */
static inline uint64_t point_address(const struct process *process, const struct unit *unit,
                                     const struct point *point) {
    return process->module_bases[unit->module] + unit->start + point->offset;
}
