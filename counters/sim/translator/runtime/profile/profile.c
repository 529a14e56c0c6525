/* --stacks. The model picks a record some time after its access, when the function may long have
 * returned. So calls and returns are logged, and the log is replayed after each batch: at the
 * record's place in it, the replay holds the call stack, with no unwinding. */
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum {
    /* The mean gap between samples grows with the count, so that short processes get some too. */
    LEAST_MEAN_GAP = 128,
    MOST_MEAN_GAP = 8192,
    GAP_GROWTH = 128,
    CYCLES_PER_MISS = 64, /* scales both for the cost */
    LEAST_BATCH_INSTRUCTIONS = 128,
    /* Frames further apart than this are on different stacks, as with coroutines. */
    LARGEST_FRAME = 64 << 20,
    MAX_FRAMES = 1 << 16,
    LOG_ENTRIES = 4 * BATCH_INSTRUCTIONS,
};

static uint64_t mean_gap(const struct thread *thread, uint64_t total) {
    enum sim_count count = thread->profile.sampler.count;
    uint64_t scale = count == SIM_COST ? CYCLES_PER_MISS : 1;
    uint64_t mean = total / GAP_GROWTH / scale;
    return scale * (mean < LEAST_MEAN_GAP  ? LEAST_MEAN_GAP
                    : mean > MOST_MEAN_GAP ? MOST_MEAN_GAP
                                           : mean);
}

static void draw_gap(struct thread *thread, uint64_t total) {
    struct thread_profile *profile = &thread->profile;
    uint64_t mean = mean_gap(thread, total);
    profile->random = profile->random * 6364136223846793005 + 1442695040888963407;
    profile->gap = mean / 2 + (profile->random >> 33) % (mean + 1);
    profile->sampler.to_go += (int64_t)profile->gap;
}

/* The journal's marks come first, at JOURNAL_TO_MARKS from it. */
void profile_reserve(struct process *process) {
    if (process->settings.sampled_count < 0) return;
    threads_reserve(process, JOURNAL_TO_MARKS);
    process->profile.log_offset = threads_reserve(process, LOG_ENTRIES * sizeof(struct log_entry) +
                                                               MAX_FRAMES * sizeof(struct frame));
}

void profile_inherit(struct thread *child, const struct thread *parent) {
    (void)parent;
    child->profile.depth = child->profile.known = 0;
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
    profile->frames = (struct frame *)(profile->log + LOG_ENTRIES);
    profile->sampler = (struct model_sampler){.count = thread->process->settings.sampled_count};
    profile->allocation.kind = 0;
    draw_gap(thread, 0);
}

/* ---- The call stack ---- */

static struct frame *frame_at(const struct thread_profile *profile, uint64_t from_top) {
    return &profile->frames[(profile->depth - 1 - from_top) % MAX_FRAMES];
}

/* Going by the stack pointer also drops the frames that longjmp or an exception has left. */
static void pop_frames(struct thread_profile *profile, uint64_t sp) {
    while (profile->known && frame_at(profile, 0)->sp <= sp) {
        profile->depth--;
        profile->known--;
    }
}

static void push_frame(struct thread_profile *profile, uint64_t sp, uint64_t return_address) {
    pop_frames(profile, sp);
    profile->depth++;
    profile->known += profile->known < MAX_FRAMES;
    *frame_at(profile, 0) = (struct frame){sp, return_address};
}

void profile_push_frame(struct thread *thread, uint64_t sp, uint64_t return_address) {
    push_frame(&thread->profile, sp, return_address);
}

size_t profile_callers(const struct thread *thread, uint64_t *callers, size_t most) {
    const struct thread_profile *profile = &thread->profile;
    size_t count = 0;
    for (; count < most && count < profile->known; count++) {
        const struct frame *frame = frame_at(profile, count);
        if (count > 0 && frame->sp - frame_at(profile, count - 1)->sp > LARGEST_FRAME) break;
        callers[count] = frame->return_address;
    }
    return count;
}

/* ---- The log ---- */

/* A call's frame lasts if every later entry lies deeper in the stack. Seen from the end, few do, so
 * those are gathered there, over entries that are done with. */
static void apply_entries(struct thread_profile *profile, struct log_entry *first,
                          struct log_entry *end) {
    struct log_entry *lasting = end;
    uint64_t highest_sp = 0;
    for (const struct log_entry *entry = end; entry-- > first;) {
        if (entry->sp <= highest_sp || entry->kind >= LOG_ALLOCATE) continue;
        highest_sp = entry->sp;
        if (entry->kind == LOG_CALL) *--lasting = *entry;
    }
    pop_frames(profile, highest_sp);
    for (; lasting < end; lasting++) push_frame(profile, lasting->sp, lasting->value);
}

static void end_allocation(struct thread *thread, const struct log_entry *returned) {
    struct log_entry *call = &thread->profile.allocation;
    uint64_t block = returned->value, size = call->value;
    if (call->kind == LOG_ALLOCATE_ARRAY) size *= call->second_value;
    if (call->kind == LOG_ALLOCATE_INTO)
        block = (uint32_t)returned->value == 0 ? *(const uint64_t *)call->second_value : 0;
    if (block) heap_add_block(thread, block, size);
}

/* An allocator that calls another, as operator new does, makes one block. Returns the first entry
 * that has not been applied to the call stack. */
static struct log_entry *follow_allocations(struct thread *thread, struct log_entry *first,
                                            struct log_entry *end) {
    struct log_entry *call = &thread->profile.allocation;
    for (struct log_entry *entry = first; entry < end; entry++) {
        bool allocates = entry->kind >= LOG_ALLOCATE;
        if (call->kind ? entry->sp < call->sp + allocates : !allocates) continue;
        if (call->kind && entry->kind == LOG_RETURN && entry->sp == call->sp) {
            apply_entries(&thread->profile, first, entry);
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
    apply_entries(&thread->profile, first, end);
}

/* The first entry that was made after a record of the journal. */
static struct log_entry *entry_after(const struct thread *thread, size_t record) {
    struct log_entry *entry = thread->profile.log;
    while (entry < thread->log_end && records_before(entry->cursor) <= record) entry++;
    return entry;
}

static void send_sample(struct thread *thread, uint64_t total) {
    struct thread_profile *profile = &thread->profile;
    const struct model_sampler *sampler = &profile->sampler;
    const char *record = (const char *)(thread_journal(thread) + sampler->index);
    struct message message = {.kind = MESSAGE_SAMPLE};
    message.sample.ip =
        program_address_of(thread->process, *(const uint32_t *)(record + JOURNAL_TO_MARKS));
    message.sample.access = sampler->access;
    if (thread->process->profile.heap)
        message.sample.place = heap_find(thread, sampler->access.address, &message.sample.site);
    while (sampler->to_go <= 0) {
        message.sample.weight += profile->gap;
        draw_gap(thread, total);
    }
    uint64_t callers[MAX_CALLERS];
    message.tail_size = (uint32_t)(profile_callers(thread, callers, MAX_CALLERS) * sizeof *callers);
    send_message(thread, &message, callers);
}

/* A batch has at most one sample, so batches are kept well below a gap. */
static void fit_batch(struct thread *thread, uint64_t growth, uint64_t total) {
    uint64_t mean = mean_gap(thread, total);
    if (growth > mean / 2 && thread->profile.batch_instructions > LEAST_BATCH_INSTRUCTIONS)
        thread->profile.batch_instructions /= 2;
    if (growth < mean / 8 && thread->profile.batch_instructions < BATCH_INSTRUCTIONS)
        thread->profile.batch_instructions *= 2;
}

void profile_batch(struct thread *thread, uint64_t growth, uint64_t total) {
    struct thread_profile *profile = &thread->profile;
    struct log_entry *rest = profile->log;
    if (profile->sampler.to_go <= 0) {
        rest = entry_after(thread, profile->sampler.index);
        replay(thread, profile->log, rest);
        send_sample(thread, total);
    }
    replay(thread, rest, thread->log_end);
    thread->log_end = profile->log;
    fit_batch(thread, growth, total);
}
