/* --stacks. The model picks a record some time after its access, when the function may long have
 * returned. So calls and returns are logged, and the log is replayed after each batch: at the
 * record's place in it, the shadow stack has the callers, with no unwinding. Where that is in
 * doubt, papitree gets a copy of the real stack to unwind. */
#include "counters/sim/translator/runtime/profile/profile.h"

#include <sys/uio.h>

#include "counters/sim/translator/runtime/profile/functions.h"
#include "counters/sim/translator/runtime/profile/shadow_stack.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    LEAST_BATCH_INSTRUCTIONS = 128,
    COPIED_STACK_WORDS = 1024,
    DWARF_RBP = 6,
    DWARF_RSP = 7,
    NO_CODE = 1, /* as a return address, ends a walk with "[truncated]" */
};

/* The journal's marks come first, at JOURNAL_TO_MARKS from it. */
void profile_reserve(struct process *process) {
    if (process->settings.sampled_count < 0) return;
    threads_reserve(process, JOURNAL_TO_MARKS);
    process->profile.log_offset = threads_reserve(
        process, LOG_ENTRIES * sizeof(struct log_entry) + MAX_FRAMES * sizeof(struct shadow_frame));
    functions_reserve(process);
}

/* The threads of a program that switches stacks may do so before they show any sign of it. */
void profile_inherit(struct thread *child, const struct thread *parent) {
    child->profile.stack = (struct shadow_stack){.switches = parent->profile.stack.switches};
    child->profile.functions = (struct thread_functions){0};
}

uint32_t profile_batch_limit(const struct thread *thread) {
    bool every_check = thread->profile.allocation.kind == LOG_ALLOCATE_INTO;
    return every_check ? 0 : thread->profile.batch_instructions;
}

void profile_start(struct thread *thread) {
    struct thread_profile *profile = &thread->profile;
    if (!profile->batch_instructions) profile->batch_instructions = BATCH_INSTRUCTIONS;
    if (thread->process->settings.sampled_count < 0) return;
    thread->log_end = profile->log =
        (struct log_entry *)((char *)thread + thread->process->profile.log_offset);
    if (!profile->stack.top)
        shadow_stack_start(&profile->stack, (struct shadow_frame *)(profile->log + LOG_ENTRIES));
    profile->allocation.kind = 0;
    functions_start(thread);
    sample_clock_start(&profile->clock, thread->process->settings.sampled_count);
}

/* ---- The log ---- */

static void end_allocation(struct thread *thread, const struct log_entry *returned) {
    struct log_entry *call = &thread->profile.allocation;
    uint64_t block = returned->value, size = call->value;
    if (call->kind == LOG_ALLOCATE_ARRAY) size *= call->second_value;
    if (call->kind == LOG_ALLOCATE_INTO)
        block = (uint32_t)returned->value == 0 ? *(const uint64_t *)call->second_value : 0;
    if (block) heap_add_block(thread, block, size);
}

/* Pairs each allocator's entry with its return, and passes over those that it calls meanwhile, as
 * operator new calls malloc. Returns the first entry that the shadow stack has yet to apply. */
static struct log_entry *follow_allocations(struct thread *thread, struct log_entry *first,
                                            struct log_entry *end) {
    struct log_entry *call = &thread->profile.allocation;
    for (struct log_entry *entry = first; entry < end; entry++) {
        if (entry->kind == LOG_JUMP) continue;
        bool allocates = entry->kind >= LOG_ALLOCATE;
        if (call->kind ? entry->sp < call->sp + allocates : !allocates) continue;
        if (call->kind && entry->kind == LOG_RETURN && entry->sp == call->sp) {
            shadow_stack_apply(thread, first, entry);
            first = entry;
            end_allocation(thread, entry);
        }
        *call = *entry;
        if (!allocates) call->kind = 0;
    }
    return first;
}

static void replay(struct thread *thread, struct log_entry *first, struct log_entry *end) {
    if (thread->process->profile.heap) first = follow_allocations(thread, first, end);
    shadow_stack_apply(thread, first, end);
}

void profile_push_frame(struct thread *thread, uint64_t sp, uint64_t return_address) {
    shadow_stack_enter_handler(&thread->profile.stack, sp, return_address);
    functions_enter_handler(thread, sp);
}

/* The first entry that was made after a record of the journal. */
static struct log_entry *entry_after(const struct thread *thread, size_t record) {
    struct log_entry *entry = thread->profile.log;
    while (entry < thread->log_end && records_before(entry->cursor) <= record) entry++;
    return entry;
}

/* ---- Samples ---- */

/* The program's present state, as if it were making a call. */
static struct log_entry present_state(const struct thread *thread) {
    const struct process *process = thread->process;
    uint64_t rip = thread->rip || !thread->resume
                       ? thread->rip
                       : program_address_of(process, position_of(process, thread->resume));
    return (struct log_entry){.kind = LOG_CALL,
                              .sp = thread->registers[RSP] - sizeof(uint64_t),
                              .value = rip + 1,
                              .frame_pointer = thread->registers[RBP]};
}

/* The next call or return shows the registers of the function that was sampled. */
static struct log_entry next_state(const struct thread *thread, const struct log_entry *entry) {
    while (entry < thread->log_end && entry->kind > LOG_RETURN) entry++;
    return entry < thread->log_end ? *entry : present_state(thread);
}

/* Through the kernel, since another thread may unmap what lies beyond the stack's end. */
static size_t copy_stack(uint64_t address, uint64_t *words) {
    struct iovec here = {words, COPIED_STACK_WORDS * sizeof *words};
    struct iovec there = {(void *)address, here.iov_len};
    long size = KERNEL(SYS_process_vm_readv, KERNEL(SYS_gettid), &here, 1, &there, 1);
    return size > 0 ? (size_t)size / sizeof *words : 0;
}

/* The copy is of the end of the batch. A frame that has returned since the sample gets back its
 * return address, and the frame pointer that it would have saved below that. One that has been
 * overwritten without a return is lost. */
static void undo_entries(const struct log_entry *first, const struct log_entry *end,
                         uint64_t address, uint64_t *words, size_t count) {
    for (const struct log_entry *entry = end; entry-- > first;) {
        uint64_t index = (entry->sp - address) / sizeof *words;
        if (index >= count || entry->kind > LOG_RETURN) continue;
        words[index] = entry->kind == LOG_RETURN ? entry->second_value : NO_CODE;
        if (index > 0 && entry->kind == LOG_RETURN) words[index - 1] = entry->frame_pointer;
    }
}

static void send_snapshot(struct thread *thread, struct message *message,
                          const struct log_entry *state, const struct log_entry *later) {
    uint64_t words[COPIED_STACK_WORDS], sp = state->sp + sizeof *words;
    size_t count = copy_stack(sp, words);
    undo_entries(later, thread->log_end, sp, words, count);
    message->kind = MESSAGE_SNAPSHOT;
    message->tail_size = (uint32_t)(count * sizeof *words);
    message->snapshot.has_returned = state->kind == LOG_RETURN;
    message->snapshot.ip = state->kind == LOG_RETURN ? state->second_value : state->value - 1;
    message->snapshot.stack_address = message->snapshot.registers[DWARF_RSP] = sp;
    message->snapshot.registers[DWARF_RBP] = state->frame_pointer;
    send_message(thread, message, words);
}

/* `later` is the first entry of the log that has not been replayed. */
static void send_sample(struct thread *thread, const struct log_entry *later) {
    struct thread_profile *profile = &thread->profile;
    const struct model_sampler *sampler = &profile->clock.sampler;
    const char *record = (const char *)(thread_journal(thread) + sampler->index);
    struct message message = {.kind = MESSAGE_SAMPLE};
    message.sample.ip =
        program_address_of(thread->process, *(const uint32_t *)(record + JOURNAL_TO_MARKS));
    message.sample.access = sampler->access;
    message.sample.weight = sample_clock_take(&profile->clock);
    heap_describe(thread, &message);

    struct log_entry state = next_state(thread, later);
    if (!shadow_stack_is_whole(thread, &state)) {
        send_snapshot(thread, &message, &state, later);
        return;
    }
    uint64_t callers[MAX_CALLERS];
    size_t count = shadow_stack_callers(&profile->stack, callers, MAX_CALLERS);
    message.tail_size = (uint32_t)(count * sizeof *callers);
    send_message(thread, &message, callers);
}

/* A batch has at most one sample, so batches are kept well below a gap. */
static void fit_batch(struct thread_profile *profile, uint64_t growth) {
    uint64_t mean = sample_clock_mean_gap(&profile->clock);
    if (growth > mean / 2 && profile->batch_instructions > LEAST_BATCH_INSTRUCTIONS)
        profile->batch_instructions /= 2;
    if (growth < mean / 8 && profile->batch_instructions < BATCH_INSTRUCTIONS)
        profile->batch_instructions *= 2;
}

void profile_batch(struct thread *thread, uint64_t growth) {
    struct thread_profile *profile = &thread->profile;
    struct log_entry *rest = profile->log;
    if (sample_clock_is_due(&profile->clock)) {
        rest = entry_after(thread, profile->clock.sampler.index);
        replay(thread, profile->log, rest);
        send_sample(thread, rest);
    }
    replay(thread, rest, thread->log_end);
    thread->log_end = profile->log;
    fit_batch(profile, growth);
}
