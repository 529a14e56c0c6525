/* What happens each time translated code calls the runtime, and how it then goes on. */
#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/signals/signals.h"
#include "counters/sim/translator/runtime/syscalls/syscalls.h"
#include "counters/sim/translator/runtime/threads/lock.h"

/* A signal that the program does not catch is held only once the group is leaving. */
static void attend(struct thread *thread) {
    bool pending = LOAD_ACQUIRE(thread->pending);
    if (LOAD_ACQUIRE(thread->group->leaving.reason)) go_native(thread, NATIVE_NONE);
    code_leave_stale(thread);
    if (pending) deliver_signal(thread);
}

/* The limit is raised before `attention` is read, so an alert is never lost between them. */
static void prepare_to_resume(struct thread *thread) {
    for (;;) {
        code_apply_retirements(thread);
        counting_before_resume(thread);
        if (__atomic_exchange_n(&thread->life.attention, 0, __ATOMIC_SEQ_CST)) {
            attend(thread);
            continue;
        }
        if (thread->resume) return;
        thread->resume = lookup(thread, thread->rip);
        if (!thread->resume && !LOAD_ACQUIRE(thread->life.attention))
            jump_to_fault(thread, thread->rip);
    }
}

void handle_exit(struct thread *thread) {
    uint32_t exit = thread->exit, kind = exit & 0xff;
    uint32_t position = position_of(thread->process, thread->resume);
    thread->profile.functions.position = position;
    if (kind != EXIT_READY)
        thread->rip = kind == EXIT_LOOKUP || kind == EXIT_RETURN ? thread->target : 0;
    switch (kind) {
    case EXIT_CHECK:
    case EXIT_RETURN:
        journal_flush(thread);
        if (is_in_restartable_sequence(thread)) go_native(thread, NATIVE_RSEQ);
        break;
    case EXIT_SYSCALL: handle_syscall(thread); break;
    case EXIT_STRING: record_string(thread, exit, position - 1); break;
    case EXIT_GATHER: record_gather(thread, exit, position - 1); break;
    case EXIT_STALE:
        lookup_forget_unit(thread, position);
        locate_program(thread);
        break;
    case EXIT_NATIVE: go_native(thread, exit >> 8);
    default: break;
    }
    prepare_to_resume(thread);
}

/* Turns the CPU's state at a point into the program's, which stands at `rip`. */
static void take_state(struct thread *thread, const struct point *point, uint64_t rip,
                       const uint64_t *registers) {
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++)
        if (gpr != R10 && gpr != R11 && gpr + 1 != (point->flags & POINT_BORROWED))
            thread->registers[gpr] = registers[gpr];
    thread->flags = registers[GPR_COUNT];
    thread->rip = rip;
    thread->resume = 0;
    if (!(point->flags & POINT_CURSOR_SAVED)) thread->cursor = registers[R11];
    advance_cursor(thread, point_lag(point));
}

/* After a fault in translated code. */
static void recover_state(struct thread *thread, uint32_t position, const uint64_t *registers) {
    const struct unit *unit;
    const struct point *point = cache_locate(thread->process->cache, position, &unit);
    thread->profile.functions.position = position;
    take_state(thread, point, point_address(thread->process, unit, point), registers);
    if (point->flags & POINT_STRING) record_unfinished_string(thread, thread->exit, position);
}

static void abandon_runtime_call(struct thread *thread) {
    locks_abandon(thread);
    counting_abandon(thread);
}

/* A return to -1 matches a place that no call has filled, and so goes to address 0. It is made
 * again, as a jump. */
static void return_to_nowhere(struct thread *thread, const uint64_t *registers) {
    take_state(thread, &(struct point){0}, UINT64_MAX, registers);
}

/* With no signal pending, the fault was our own. */
void handle_fault(struct thread *thread, uint64_t address, const uint64_t *registers) {
    struct process *process = thread->process;
    if (address == 0 && !thread->signals.probing) {
        return_to_nowhere(thread, registers);
        return;
    }
    if (thread->signals.probing)
        thread->signals.probing = false;
    else if (address - (uintptr_t)process->cache < process->cache_size)
        recover_state(thread, position_of(process, address), registers);
    else
        abandon_runtime_call(thread);

    if (!LOAD_ACQUIRE(thread->pending)) {
        locate_program(thread);
        go_native_at_once(thread, NATIVE_OWN_FAULT);
    }
    siginfo_t *info = &thread->signals.held.info;
    if ((uintptr_t)info->si_addr == address && info->si_code > 0)
        info->si_addr = (void *)thread->rip;
}
