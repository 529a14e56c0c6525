/* What the runtime knows of a simulated process. The runtime lives inside that process, has no libc
 * and leaves the vector registers to the program. It has no globals either, because its code is
 * shared and never relocated: everything hangs from the struct thread that GS points at.
 *
 * It is built in layers, a folder each. A layer calls only those above it in this list, and
 * go_native.h. Its part of the structures below is declared in its state.h.
 *
 *   kernel/     system calls of our own
 *   threads/    each thread's memory, the list of threads, and locks
 *   slot/       counts and messages for papitree
 *   profile/    call stacks and allocations, for --stacks and --data
 *   counting/   plays the journal through the model
 *   code/       which memory is code, and where its translation is
 *   signals/    the program's handlers, masks and signal stacks
 *   leaving/    the way out of the simulator
 *   syscalls/   the program's system calls
 *   start/      the way in, at exec or in a running process
 *   exits.c     what translated code calls, through entry.S */
#pragma once

#include <stddef.h>

#include "counters/sim/translator/protocol.h"
#include "counters/sim/translator/registers.h"
#include "counters/sim/translator/runtime/code/state.h"
#include "counters/sim/translator/runtime/counting/state.h"
#include "counters/sim/translator/runtime/leaving/state.h"
#include "counters/sim/translator/runtime/profile/state.h"
#include "counters/sim/translator/runtime/signals/state.h"
#include "counters/sim/translator/runtime/slot/state.h"
#include "counters/sim/translator/runtime/start/state.h"
#include "counters/sim/translator/runtime/syscalls/state.h"
#include "counters/sim/translator/runtime/threads/state.h"

struct thread {
    /* Translated code and the assembly use these, by the offsets of layout.h. */
    uint64_t registers[GPR_COUNT];
    uint64_t flags;
    uint64_t cursor, limit, bias;
    struct thread *self;
    uint64_t target, resume;
    uint32_t exit;
    uint16_t pending; /* signals.held waits to be delivered */
    uint16_t woken;   /* by a thread that leaves (signals/wake_up.h) */
    uint64_t fs_base, stack, caller_sp;
    struct log_entry *log_end;
    uint64_t returns_address;
    uint64_t before_string[3];
    uint8_t indexes[64], lanes[32];
    uint64_t scratch[5];
    struct mask_entry *masks_end;
    uint64_t *path_end;

    /* Where the program stands. If this is 0 and `resume` is not, locate_program works it out. */
    uint64_t rip;
    enum form form; /* of the code that it runs, and of its cursor */
    struct process *process;
    struct handler_group *group;

    struct thread_life life;
    struct thread_signals signals;
    struct thread_calls calls;
    struct thread_joining joining;
    struct thread_code code;
    struct thread_slot slot;
    struct thread_profile profile;
    struct thread_counting counting;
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
IS_AT(returns_address, THREAD_RETURNS_ADDRESS);
IS_AT(before_string, THREAD_STRING);
IS_AT(indexes, THREAD_INDEXES);
IS_AT(lanes, THREAD_LANES);
IS_AT(caller_sp, THREAD_CALLER_SP);
IS_AT(scratch, THREAD_SCRATCH);
IS_AT(masks_end, THREAD_MASKS);
IS_AT(path_end, THREAD_PATH);
#undef IS_AT
_Static_assert(sizeof(struct thread) <= THREAD_RETURN_KEYS, "the arrays follow struct thread");

/* The tasks that share signal handlers, by CLONE_SIGHAND. They go native together. A process's
 * memory is shared by several groups only after vfork, or a clone with CLONE_VM alone. */
struct handler_group {
    bool shared; /* it has had more than one task */
    struct group_leaving leaving;
    struct group_signals signals;
};

/* The tasks that share memory. */
struct process {
    uint64_t module_bases[MAX_MODULES];
    const struct cache_header *cache;
    struct exchange *exchange;
    uint64_t reservation, reservation_size, cache_size, exchange_size;
    struct run_settings settings;
    uint64_t first_sp;
    char name[PROGRAM_NAME_SIZE];

    struct process_joining joining;
    struct process_leaving leaving;
    struct process_signals signals;
    struct process_profile profile;
    struct process_counting counting;
    struct process_threads threads;
    struct process_code code;
};

_Static_assert(sizeof(struct process) <= IMAGE_RUNTIME, "the runtime's code follows");

/* An instruction makes two records at most, and those of bulk.c may fill one batch beforehand. */
_Static_assert((BATCH_INSTRUCTIONS + 2 * (BATCH_INSTRUCTIONS + 3 * MAX_UNIT_INSTRUCTIONS) +
                MODEL_RECORD_PADDING) *
                       RECORD_SIZE <=
                   JOURNAL_SIZE,
               "the journal can't overrun");
_Static_assert(THREAD_JOURNAL +
                       2 * RECORD_SIZE * (LIGHT_BATCH_INSTRUCTIONS + 3 * MAX_UNIT_INSTRUCTIONS) <
                   1 << LIGHT_INSTRUCTIONS_SHIFT,
               "the light form's accesses can't overflow");
_Static_assert(BATCH_INSTRUCTIONS + 3 * MAX_UNIT_HITS <
                   1 << (CURSOR_INSTRUCTIONS_SHIFT - CURSOR_HITS_SHIFT),
               "the hits can't overflow");

/* Takes the cursor, or its lower half. */
static inline size_t records_before(uint64_t cursor) {
    return ((uint32_t)cursor - THREAD_JOURNAL) / RECORD_SIZE;
}

static inline void advance_cursor(struct thread *thread, struct lag lag) {
    thread->cursor += cursor_increment(lag, thread->form);
}

static inline uint64_t *thread_journal(const struct thread *thread) {
    return (uint64_t *)((uintptr_t)thread + THREAD_JOURNAL);
}

/* The program's address for a point of the code cache. */
static inline uint64_t point_address(const struct process *process, const struct unit *unit,
                                     const struct point *point) {
    return process->module_bases[unit->module] + unit->start + point->offset;
}

static inline uint32_t position_of(const struct process *process, uint64_t address) {
    return (uint32_t)(address - (uintptr_t)process->cache);
}

/* The address of the program's instruction whose translation covers a position in the code cache.
 */
static inline uint64_t program_address_of(const struct process *process, uint32_t position) {
    const struct unit *unit;
    const struct point *point = cache_locate(process->cache, position, &unit);
    return point_address(process, unit, point);
}

/* Makes `rip` valid, and forgets `resume`. */
static inline void locate_program(struct thread *thread) {
    const struct process *process = thread->process;
    if (!thread->rip && thread->resume)
        thread->rip = program_address_of(process, position_of(process, thread->resume));
    thread->resume = 0;
}

/* Gives the thread the state that it has after its syscall instruction, but for rax. */
static inline void step_past_call(struct thread *thread) {
    thread->rip += SYSCALL_LENGTH;
    thread->registers[RCX] = thread->rip;
    thread->registers[R11] = thread->flags;
}
