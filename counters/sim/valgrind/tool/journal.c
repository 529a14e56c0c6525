#include "counters/sim/valgrind/tool/journal.h"

#include "counters/sim/valgrind/tool/samples.h"
#include "counters/sim/valgrind/tool/tasks.h"

/* A loop without accesses never fills the journal, yet its counts must show. */
enum { MAX_UNSETTLED_BLOCKS = 50000 };

static struct model model;
static uint64_t records[MODEL_BATCH + JOURNAL_MAX_BLOCK] __attribute__((aligned(64)));
uint64_t *const journal_limit = records + MODEL_BATCH;

static ThreadId writer; /* whose registers hold the state, or VG_INVALID_THREADID */
static uint64_t *batch; /* the first record */
static ULong opened_at_block;

/* A record is at most one miss. So a batch that has room for fewer records than there are misses
 * to go can hold the sampled one only by overrunning, and then it is a single block that began by
 * making room. The position noted at that moment is the sample's. */
static struct {
    int level;
    uint64_t misses_to_go, gap, misses_sent;
    struct position position;
} sampling;

static void open_batch(void) {
    size_t room = MODEL_BATCH;
    if (sampling.level >= 0 && sampling.misses_to_go <= room) room = sampling.misses_to_go - 1;
    batch = journal_limit - room;
    struct journal_state state = {.cursor = (uintptr_t)batch};
    VG_(set_shadow_regs_area)(writer, 1, 0, sizeof state, (const UChar *)&state);
}

/* One block can outrun several gaps, and its sample then stands for them all. */
static void count_down(uint64_t misses) {
    uint64_t weight = 0;
    while (misses >= sampling.misses_to_go) {
        weight += sampling.gap;
        sampling.misses_sent += sampling.gap;
        sampling.gap = samples_next_gap(sampling.misses_sent);
        sampling.misses_to_go += sampling.gap;
    }
    sampling.misses_to_go -= misses;
    if (weight) samples_send(writer, &sampling.position, weight);
}

static void start_sampling(ThreadId tid) {
    (void)tid;
    sampling.misses_sent = 0;
    sampling.misses_to_go = sampling.gap = samples_next_gap(0);
}

static void close_batch(void) {
    struct journal_state state;
    VG_(get_shadow_regs_area)(writer, (UChar *)&state, 1, 0, sizeof state);
    const uint64_t *end = (const uint64_t *)(state.cursor % (1ULL << JOURNAL_CURSOR_BITS));
    uint64_t misses[SIM_LEVELS] = {0};
    for (const uint64_t *next = batch; next < end; next += MODEL_BATCH)
        model_run(&model, next, VG_MIN(end - next, MODEL_BATCH), misses);

    struct task *task = task_of(writer);
    task->counts[SIM_INSTRUCTIONS] +=
        (state.tally >> JOURNAL_INSTRUCTION_SHIFT) + (state.cursor >> JOURNAL_CURSOR_BITS);
    task->counts[SIM_ACCESSES] += end - batch + state.tally % (1 << JOURNAL_INSTRUCTION_SHIFT);
    for (int i = 0; i < SIM_LEVELS; i++) task->counts[SIM_MISSES + i] += misses[i];
    task_publish(task);
    if (sampling.level >= 0) count_down(misses[sampling.level]);
}

void journal_make_room(void) {
    close_batch();
    open_batch();
    if (sampling.level >= 0 && sampling.misses_to_go <= JOURNAL_MAX_BLOCK)
        sampling.position = samples_position(writer);
}

void journal_settle(void) {
    if (writer != VG_INVALID_THREADID) close_batch();
    writer = VG_INVALID_THREADID;
}

/* Returning from a signal handler brings back old shadow registers. That is a system call, so the
 * journal is settled, and this writes them afresh. */
static void on_start_code(ThreadId tid, ULong blocks_done) {
    if (tid == writer && blocks_done - opened_at_block < MAX_UNSETTLED_BLOCKS) return;
    journal_settle();
    writer = tid;
    opened_at_block = blocks_done;
    open_batch();
}

static void on_thread_exit(ThreadId tid) {
    if (tid == writer) journal_settle();
}

void journal_init(const struct sim_level *geometry, int sampled_level) {
    SysRes memory = VG_(am_mmap_anon_float_valgrind)(model_memory_size(geometry));
    tl_assert(!sr_isError(memory));
    model_init(&model, geometry, (void *)sr_Res(memory));
    sampling.level = sampled_level;
    start_sampling(VG_INVALID_THREADID);
    VG_(atfork)(NULL, NULL, start_sampling);
    VG_(track_start_client_code)(on_start_code);
    VG_(track_pre_thread_ll_exit)(on_thread_exit);
}
