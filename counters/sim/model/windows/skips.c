/* Work that the model is told of, but does not play. */
#include "counters/sim/model/state.h"

void model_skip_input(struct model_input *input) {
    const struct record_halves *records = (const struct record_halves *)input->records;
    uint64_t accesses = 0;
    for (size_t i = 0; i < input->record_count; i++)
        accesses += kind_of(records[i].high) != RECORD_HINT;
    input->hits += accesses;
    input->record_count = input->path_length = 0;
    input->is_skipped = true;
}

bool model_has_skipped(const struct model_thread *thread) {
    return thread->process->pages.has_skipped;
}

void model_tell_faults(struct model_thread *thread, const struct real_faults *faults) {
    struct model_process *process = thread->process;
    thread->new_pages_left = (uint32_t)faults->in_input;
    if (faults->added) __atomic_add_fetch(&process->real_faults, faults->added, __ATOMIC_RELAXED);
    if (process->peak_pages != faults->peak_bytes / PAGE_LENGTH)
        process->peak_pages = faults->peak_bytes / PAGE_LENGTH;
}
