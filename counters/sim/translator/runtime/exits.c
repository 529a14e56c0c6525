/* What happens each time translated code calls the runtime, and how it then goes on. */
#include "counters/sim/translator/runtime/runtime.h"

static uint32_t host_of(const struct process *process, uint64_t address) {
    return (uint32_t)(address - (uintptr_t)process->cache);
}

uint64_t program_address_of(const struct process *process, uint32_t host) {
    const struct unit *unit;
    const struct point *point = cache_locate(process->cache, host, &unit);
    return point_address(process, unit, point);
}

void locate_program(struct thread *thread) {
    if (!thread->rip && thread->resume)
        thread->rip = program_address_of(thread->process, host_of(thread->process, thread->resume));
    thread->resume = 0;
}

/* The thread that invalidated the code has cleared our tables, but we may have run on in it since,
 * and added return addresses. */
static void leave_stale_code(struct thread *thread) {
    locate_program(thread);
    lock_take(&thread->process->lock, thread);
    lookup_forget_range(thread, thread->stale_start, thread->stale_end);
    thread->stale_start = thread->stale_end = 0;
    lock_give(&thread->process->lock);
}

static void attend(struct thread *thread) {
    uint32_t leaving = LOAD_ACQUIRE(thread->group->leaving);
    if (leaving) go_native(thread, leaving);
    if (LOAD_ACQUIRE(thread->stale_end)) leave_stale_code(thread);
    if (LOAD_ACQUIRE(thread->pending)) deliver_signal(thread);
}

/* The limit is raised before `attention` is read, so an alert is never lost between them. */
static void prepare_to_resume(struct thread *thread) {
    struct process *process = thread->process;
    for (;;) {
        if (LOAD_ACQUIRE(process->cache->retirements) != process->retirements)
            regions_apply_retirements(thread);
        bool every_check = thread->profile.allocation.kind == LOG_ALLOCATE_INTO;
        thread_set_limit(thread, every_check ? 0 : thread->batch_instructions);
        if (__atomic_exchange_n(&thread->attention, 0, __ATOMIC_SEQ_CST)) {
            attend(thread);
            continue;
        }
        if (thread->resume) return;
        thread->resume = lookup(thread, thread->rip);
        if (!thread->resume && !LOAD_ACQUIRE(thread->attention)) jump_to_fault(thread, thread->rip);
    }
}

void handle_exit(struct thread *thread) {
    uint32_t exit = thread->exit, kind = exit & 0xff;
    uint32_t host = host_of(thread->process, thread->resume);
    if (kind != EXIT_READY)
        thread->rip = kind == EXIT_LOOKUP || kind == EXIT_RETURN ? thread->target : 0;
    switch (kind) {
    case EXIT_CHECK:
    case EXIT_RETURN:
        journal_flush(thread);
        if (thread->rseq_cs && *thread->rseq_cs) go_native(thread, NATIVE_RSEQ);
        break;
    case EXIT_SYSCALL: handle_syscall(thread); break;
    case EXIT_STRING: {
        uint64_t rounds = record_string(thread, exit, host - 1);
        thread->counts[SIM_INSTRUCTIONS] += rounds - (rounds > 0); /* the cursor has one */
        break;
    }
    case EXIT_GATHER: record_gather(thread, exit, host - 1); break;
    case EXIT_STALE:
        lookup_forget_unit(thread, host);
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
    thread->cursor += cursor_step(point_lead(point));
}

/* After a fault in translated code. */
static void recover_state(struct thread *thread, uint32_t host, const uint64_t *registers) {
    const struct unit *unit;
    const struct point *point = cache_locate(thread->process->cache, host, &unit);
    take_state(thread, point, point_address(thread->process, unit, point), registers);
    if (point->flags & POINT_STRING)
        thread->counts[SIM_INSTRUCTIONS] += record_string(thread, thread->exit, host);
}

static void abandon_runtime_call(struct thread *thread) {
    struct process *process = thread->process;
    if (process->lock.owner == thread) lock_give(&process->lock);
    if (thread->vectors_saved) model_leave(thread);
}

/* A return to -1 matches a place that no call has filled, and so goes to host 0. It is made again,
 * as a jump. */
static void return_to_nowhere(struct thread *thread, const uint64_t *registers) {
    take_state(thread, &(struct point){0}, UINT64_MAX, registers);
}

/* With no signal pending, the fault was our own. */
void handle_fault(struct thread *thread, uint64_t host, const uint64_t *registers) {
    struct process *process = thread->process;
    if (host == 0 && !thread->probing) {
        return_to_nowhere(thread, registers);
        return;
    }
    if (thread->probing)
        thread->probing = false;
    else if (host - (uintptr_t)process->cache < process->cache_size)
        recover_state(thread, host_of(process, host), registers);
    else
        abandon_runtime_call(thread);

    if (!LOAD_ACQUIRE(thread->pending)) {
        locate_program(thread);
        go_native_at_once(thread, NATIVE_OWN_FAULT);
    }
    siginfo_t *info = &thread->held.info;
    if ((uintptr_t)info->si_addr == host && info->si_code > 0) info->si_addr = (void *)thread->rip;
}
