#include "counters/sim/translator/runtime/counting/skipping.h"

#include <sys/resource.h>

#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/threads/threads.h"

#define PAPITREE_NO_REGIONS
#include "include/papitree_region.h"

void skipping_reserve(struct process *process) {
    if (process->settings.fast)
        process->counting.windows_offset = threads_reserve(process, sizeof(struct windows));
}

void skipping_start(struct thread *thread) {
    const struct process *process = thread->process;
    struct thread_counting *counting = &thread->counting;
    counting->page_faults = 0;
    if (!process->settings.fast) return;
    counting->windows = (struct windows *)((char *)thread + process->counting.windows_offset);
    memset(counting->windows, 0, sizeof *counting->windows);
}

static bool is_idle(const struct thread *thread) {
    return LOAD_ACQUIRE(thread->process->cache->idle);
}

bool skipping_has_room(const struct thread *thread, uint64_t accesses) {
    const struct windows *windows = thread->counting.windows;
    return is_idle(thread) || (windows && accesses < windows_gap_left(windows));
}

/* ---- Playing ---- */

/* The runtime's own few faults are among them. The first batch after a gap can't be told from the
 * gap, and is taken to have had none. */
static void tell_page_faults(struct thread *thread) {
    struct thread_counting *counting = &thread->counting;
    struct rusage usage;
    if (KERNEL(SYS_getrusage, RUSAGE_THREAD, &usage) != 0) return;
    uint64_t all = (uint64_t)(usage.ru_minflt + usage.ru_majflt),
             added = all - counting->page_faults;
    counting->page_faults = all;
    model_tell_faults(counting->model,
                      &(struct real_faults){.added = added,
                                            .in_input = counting->skipped_last_batch ? 0 : added,
                                            .peak_bytes = (uint64_t)usage.ru_maxrss << 10});
}

void play_or_skip(struct thread *thread, struct model_input *input, struct model_sampler *sampler) {
    struct thread_counting *counting = &thread->counting;
    struct model_tally *tally = &thread->slot.sender.tally;
    struct windows *windows = counting->windows;
    bool idle = is_idle(thread);
    if (idle || (windows && windows_gap_left(windows)))
        model_skip_input(input);
    else if (!input->is_skipped && model_has_skipped(counting->model))
        tell_page_faults(thread);
    counting->skipped_last_batch = input->is_skipped;

    if (windows && !idle)
        windows_play(windows, counting->model, input, tally, sampler);
    else
        model_play(counting->model, input, tally, sampler);
    if (windows && idle) windows_restart(windows);
}

/* A region's counts must not come from the rates of what lies outside it. */
void skipping_after_call(struct thread *thread, const struct finished_call *call) {
    if (call->number != SYS_rt_tgsigqueueinfo || call->result != 0 || !thread->counting.windows)
        return;
    const siginfo_t *info = (const siginfo_t *)call->arguments[3];
    if (is_readable((uintptr_t)info, sizeof *info) && info->si_errno == PAPITREE_REGION_MAGIC)
        windows_restart(thread->counting.windows);
}

/* ---- Forms ---- */

void skipping_change_form(struct thread *thread, enum form form) {
    locate_program(thread);
    thread_set_form(thread, form);
}

/* A gather is counted before it runs, and would be again if the thread started it anew. */
static bool is_journal_empty(const struct thread *thread) {
    return thread->cursor == THREAD_JOURNAL && !thread->counting.more_hits;
}

void counting_before_resume(struct thread *thread) {
    const struct run_settings *settings = &thread->process->settings;
    if (settings->has_light_form && is_journal_empty(thread)) {
        enum form form = skipping_has_room(thread, 0) ? FORM_LIGHT : FORM_FULL;
        if (form != thread->form) skipping_change_form(thread, form);
    }
    /* The call log has no room for a long batch. */
    bool is_long = thread->form == FORM_LIGHT && settings->sampled_count < 0;
    thread_set_limit(thread, is_long ? LIGHT_BATCH_INSTRUCTIONS : profile_batch_limit(thread));
}
