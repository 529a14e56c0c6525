#include <sys/shm.h>
#include <sys/stat.h>

#include "counters/sim/channel/task/call_effects.h"
#include "counters/sim/translator/runtime/counting/call_costs.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/counting/skipping.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/profile/functions.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/lock.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* xsave's components for SSE, AVX and AVX-512. The model has no use for x87. */
enum { VECTOR_COMPONENTS = 0xe6 };

/* The model may be called only between these two. */
static void model_enter(struct thread *thread) {
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xsave64 %0"
                         : "+m"(thread->counting.vector_state)
                         : "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "+m"(thread->counting.vector_state));
    thread->counting.vectors_saved = true;
    if (thread->process->counting.model_is_shared)
        lock_take(&thread->process->counting.model_lock, thread);
}

static void restore_vectors(struct thread *thread) {
    if (thread->process->settings.has_xsave)
        __asm__ volatile("xrstor64 %0"
                         :
                         : "m"(thread->counting.vector_state), "a"(VECTOR_COMPONENTS), "d"(0));
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(thread->counting.vector_state));
    thread->counting.vectors_saved = false;
}

static void model_leave(struct thread *thread) {
    if (thread->process->counting.model_is_shared)
        lock_give(&thread->process->counting.model_lock, thread);
    restore_vectors(thread);
}

void counting_abandon(struct thread *thread) {
    if (thread->counting.vectors_saved) restore_vectors(thread);
}

/* No thread exists yet to hold the vector registers. The model's setup code is built for plain
 * x86-64, so fxsave covers all that it can touch. */
bool counting_map(struct process *process) {
    enum { MOST_INSTRUCTIONS = BATCH_INSTRUCTIONS + 3 * MAX_UNIT_INSTRUCTIONS, FXSAVE_SIZE = 512 };
    const struct model_config *config = &process->settings.model;
    struct process_counting *counting = &process->counting;
    _Alignas(16) uint8_t vectors[FXSAVE_SIZE];
    __asm__ volatile("fxsave64 %0" : "=m"(vectors) : : "memory");
    size_t thread_model_size = model_thread_size(config);
    counting->model_is_shared = model_needs_lock(config);
    counting->model_size = model_process_size(config);
    __asm__ volatile("fxrstor64 %0" : : "m"(vectors) : "memory");
    counting->thread_model_offset = threads_reserve(process, thread_model_size);
    size_t most_masks =
        MOST_INSTRUCTIONS + process->settings.has_light_form * LIGHT_BATCH_INSTRUCTIONS;
    counting->masks_offset = threads_reserve(process, most_masks * sizeof(struct mask_entry));
    skipping_reserve(process);
    /* A rep instruction adds two words to the path, and the last stretch may have been kept. */
    size_t most_words = config->breakdown ? 2 * MOST_INSTRUCTIONS + MAX_UNIT_INSTRUCTIONS : 0;
    counting->path_offset = threads_reserve(process, most_words * sizeof(uint64_t));
    counting->model = map_memory(process, counting->model_size);
    return counting->model;
}

void counting_unmap(struct process *process) {
    KERNEL(SYS_munmap, process->counting.model, process->counting.model_size);
}

bool counting_overlaps(const struct process *process, uint64_t start, uint64_t size) {
    return ranges_overlap(start, size, (uintptr_t)process->counting.model,
                          process->counting.model_size);
}

void counting_start_process(struct thread *thread) {
    struct process *process = thread->process;
    model_enter(thread);
    process->counting.model =
        model_process_init(process->counting.model, &process->settings.model, process->first_sp);
    model_share_lines(process->counting.model, &process->exchange->shared_lines);
    model_leave(thread);
}

void counting_forked(struct thread *thread) {
    model_enter(thread);
    model_forked(thread->counting.model);
    model_leave(thread);
}

void counting_start_thread(struct thread *thread, uint64_t ticket) {
    const struct process_counting *counting = &thread->process->counting;
    if (!thread->counting.model) {
        model_enter(thread);
        thread->counting.model =
            model_thread_init((char *)thread + counting->thread_model_offset, counting->model);
        model_leave(thread);
    }
    thread->counting.masks = (struct mask_entry *)((char *)thread + counting->masks_offset);
    thread->masks_end = thread->counting.masks;
    thread->path_end = thread->counting.path = (uint64_t *)((char *)thread + counting->path_offset);
    skipping_start(thread);
    profile_start(thread);
    slot_take(thread, ticket);
}

static void count_kernel(struct thread *thread, unsigned calls, uint64_t cycles) {
    if (thread->process->settings.model.breakdown)
        model_count_kernel(&thread->slot.sender.tally, calls, cycles);
}

void counting_count_exec(struct thread *thread) {
    count_kernel(thread, 0, COST_EXEC);
}

void counting_end_thread(struct thread *thread, struct thread *ended) {
    if (!ended->counting.model) return;
    model_enter(thread);
    model_thread_exit(ended->counting.model);
    model_leave(thread);
    ended->counting.model = NULL;
}

static void change_memory(struct thread *thread, const struct memory_change *changes,
                          size_t count) {
    if (!count || thread->process->settings.model.kind == MODEL_LRU) return;
    model_enter(thread);
    for (size_t i = 0; i < count; i++) model_change_memory(thread->counting.model, &changes[i]);
    model_leave(thread);
}

void tell_model(struct thread *thread, enum model_memory_event event, uint64_t start,
                uint64_t size) {
    change_memory(thread, &(struct memory_change){.event = event, .start = start, .size = size}, 1);
}

void tell_model_change(struct thread *thread, const struct memory_change *change) {
    change_memory(thread, change, 1);
}

/* A file was used if any process of the run has executed code from it. */
static void describe_file(const struct process *process, struct finished_call *call) {
    struct stat status;
    if (KERNEL(SYS_fstat, call->arguments[4], &status) != 0) return;
    struct file_identity file = file_identity_of(&status);
    call->file_was_used = cache_knows_file(process->cache, &file);
    call->file = call_file_number(status.st_mode, status.st_dev, status.st_ino);
}

static void describe_segment(struct finished_call *call) {
    struct shmid_ds status;
    if (KERNEL(SYS_shmctl, call->arguments[0], IPC_STAT, &status) == 0)
        call->segment_size = status.shm_segsz;
}

void counting_after_call(struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
    struct finished_call call = {.number = number,
                                 .arguments = {r[RDI], r[RSI], r[RDX], r[R10], r[R8], r[R9]},
                                 .result = r[RAX],
                                 .always_huge = thread->process->settings.always_huge};
    if (call_maps_file(&call)) describe_file(thread->process, &call);
    if (call_attaches_segment(&call)) describe_segment(&call);
    count_kernel(thread, 0, call_copy_cost(&call));
    skipping_after_call(thread, &call);
    struct memory_change changes[MAX_CALL_EFFECTS];
    change_memory(thread, changes, call_effects(&call, changes));
}

static struct model_input light_input(const struct thread *thread) {
    const struct thread_counting *counting = &thread->counting;
    uint64_t accesses = records_before(thread->cursor % (1 << LIGHT_INSTRUCTIONS_SHIFT));
    if (thread->process->settings.model.kind == MODEL_CPU) accesses -= masks_count_empty(thread);
    return (struct model_input){.instructions = (thread->cursor >> LIGHT_INSTRUCTIONS_SHIFT) +
                                                counting->more_instructions,
                                .hits = accesses + counting->more_hits,
                                .is_skipped = true,
                                .swept_lines = counting->swept_lines};
}

static struct model_input full_input(struct thread *thread) {
    const struct thread_counting *counting = &thread->counting;
    uint64_t cursor = thread->cursor;
    struct model_input input = {
        .records = thread_journal(thread),
        .record_count = records_before(cursor),
        .instructions = (cursor >> CURSOR_INSTRUCTIONS_SHIFT) + counting->more_instructions,
        .hits = (cursor % (1ULL << CURSOR_INSTRUCTIONS_SHIFT) >> CURSOR_HITS_SHIFT) +
                counting->more_hits,
        .path = counting->path,
        .path_length = (size_t)(thread->path_end - counting->path),
        .blocks = thread->process->cache,
    };
    if (thread->process->settings.model.kind == MODEL_CPU) masks_apply(thread, input.record_count);
    return input;
}

/* Empties the journal. Its records stay in place until the program goes on. */
static struct model_input take_input(struct thread *thread) {
    struct thread_counting *counting = &thread->counting;
    struct model_input input =
        thread->form == FORM_LIGHT ? light_input(thread) : full_input(thread);
    thread->cursor = THREAD_JOURNAL;
    thread->masks_end = counting->masks;
    thread->path_end = counting->path;
    counting->more_instructions = counting->more_hits = counting->swept_lines = 0;
    return input;
}

/* The words lose their time, which is now before the journal's start. */
static void keep_unplayed_path(struct thread *thread, const struct model_input *input) {
    for (size_t i = input->path_length - model_path_unplayed(input); i < input->path_length; i++)
        *thread->path_end++ = (uint32_t)input->path[i];
}

static void flush(struct thread *thread, bool before_call) {
    if (!is_followed(thread)) {
        locate_program(thread);
        go_native_at_once(thread, NATIVE_LET_GO);
    }
    struct model_input input = take_input(thread);
    struct model_sampler *sampler =
        thread->process->settings.sampled_count >= 0 ? &thread->profile.clock.sampler : NULL;
    int64_t to_go = thread->profile.clock.sampler.to_go;

    functions_before_play(thread, &input);
    model_enter(thread);
    play_or_skip(thread, &input, sampler);
    if (before_call) count_kernel(thread, 1, call_cost((uint32_t)thread->registers[RAX]));
    functions_after_play(thread);
    keep_unplayed_path(thread, &input);
    if (before_call) model_thread_waits(thread->counting.model);
    model_leave(thread);
    if (sampler) profile_batch(thread, (uint64_t)(to_go - sampler->to_go));
    sender_publish(&thread->slot.sender);
}

void journal_flush(struct thread *thread) {
    flush(thread, false);
}

void journal_flush_before_call(struct thread *thread) {
    flush(thread, true);
}
