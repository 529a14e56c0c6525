/* Sets up a process that is already running, in two steps. First, while papitree holds every thread
 * in a ptrace stop, one of them maps all that the runtime needs; the program can't tell. Then
 * papitree points each thread at join_thread, and sets `admitted` once it has done so for all. */
#include "counters/sim/channel/task/call_effects.h"
#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/leaving/woken_call.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/signals/signals.h"
#include "counters/sim/translator/runtime/start/start.h"
#include "counters/sim/translator/runtime/syscalls/syscalls.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

static void describe_thread(struct thread *thread, const struct joined_thread *joined) {
    memcpy(thread->registers, joined->registers, sizeof thread->registers);
    thread->rip = joined->rip;
    thread->flags = joined->flags;
    thread->fs_base = joined->fs_base;
    thread->signals.mask = joined->signal_mask;
    thread->signals.interruption = joined->call == STOPPED_RESTARTABLE ? CALL_RESTARTABLE
                                   : joined->call == STOPPED_FRAGILE   ? CALL_FRAGILE
                                                                       : CALL_UNDISTURBED;
    thread->joining.was_in_call = joined->call != STOPPED_OUTSIDE_CALL;
    note_rseq_area(thread, joined->rseq_area);
    thread->life.phase = PHASE_RUNNING;
    lookup_start(thread);
}

static bool create_threads(struct process *process, struct join_block *block) {
    for (uint64_t i = 0; i < block->thread_count; i++) {
        struct thread *thread = thread_create(process);
        if (!thread) return false;
        thread->group = thread_own_group(thread_by_number(process, 1));
        thread->group->shared = i > 0;
        describe_thread(thread, &block->threads[i]);
    }
    uint32_t number = 0;
    for (uint64_t i = 0; i < block->thread_count; i++)
        block->threads[i].thread = (uintptr_t)threads_next(process, &number);
    return true;
}

static void describe_shared(struct thread *thread, const struct joined_memory *memory) {
    const struct code_region *code = &memory->code;
    uint64_t object = memory->is_segment ? call_segment_number((uint32_t)memory->inode)
                                         : call_file_number(0, memory->device, memory->inode);
    tell_model_change(thread, &(struct memory_change){.event = MEMORY_SHARED,
                                                      .start = code->start,
                                                      .size = code->end - code->start,
                                                      .object = object,
                                                      .offset = code->file_offset});
}

static void describe_memory(struct thread *thread, const struct join_block *block) {
    for (const struct joined_memory *memory = block->memory;
         memory < block->memory + block->memory_count; memory++) {
        const struct code_region *code = &memory->code;
        if (memory->executable) code_add_at_exec(thread, code);
        if (!code->from_file)
            tell_model(thread, MEMORY_PRESENT, code->start, code->end - code->start);
        if (memory->shared) describe_shared(thread, memory);
    }
}

uint64_t join_prepare(struct join_block *block) {
    struct process *process = start_process(&block->boot, block->reservation);
    if (!process) return 0;
    if (!create_threads(process, block)) {
        abandon_process(process);
        return 0;
    }
    /* Any file may have been opened for writing before we came. */
    written_files_add_all(&process->exchange->written_files);
    heap_create(process);
    counting_start_process(thread_by_number(process, 1));
    process->joining.block = block;
    process->joining.is_whole = true;
    return 0;
}

/* Translating the instruction first would leave time for a signal to come, and not end the call. */
static void restart_call(struct thread *thread) {
    if (!stands_at_call(thread)) return;
    thread->target = thread->rip + SYSCALL_LENGTH;
    advance_cursor(thread, (struct lag){.instructions = 1});
    handle_syscall(thread);
}

static void take_over_process(struct thread *thread) {
    struct process_joining *joining = &thread->process->joining;
    lock_take(&joining->lock, thread);
    if (joining->block) {
        adopt_actions(thread);
        describe_memory(thread, joining->block);
        joining->block = NULL;
    }
    lock_give(&joining->lock, thread);
}

static _Noreturn void turn_back(struct thread *thread) {
    if (!stands_at_restart(thread)) resume_natively(thread, NULL);
    thread->scratch[0] = thread->rip;
    jump_to_call_site(thread, &thread->signals.mask);
}

/* All signals are blocked. */
void join_thread(struct thread *thread) {
    uint64_t rip = thread->rip;
    KERNEL(SYS_sigaltstack, 0, &thread->signals.stack);
    if (!LOAD_ACQUIRE(thread->process->joining.admitted)) turn_back(thread);

    thread_settle(thread);
    counting_start_thread(thread, thread->joining.ticket);
    thread->profile.stack.switches = true; /* its callers are in no log */
    take_over_process(thread);
    woken_call_heed_signals(thread);
    thread->signals.interruption = CALL_UNDISTURBED;
    unblock_signals(thread);
    thread_alert(thread); /* its group may have begun to leave */
    if ((thread->joining.was_in_call && thread->rip == rip) || stands_at_restart(thread))
        restart_call(thread);
}
