#include "counters/sim/valgrind/tool/journal.h"

#include "counters/sim/channel/task/sample_clock.h"
#include "counters/sim/valgrind/tool/models.h"
#include "counters/sim/valgrind/tool/samples.h"
#include "counters/sim/valgrind/tool/tasks.h"

/* A loop without accesses never fills the journal, yet its counts must show. */
enum { MAX_UNFLUSHED_BLOCKS = 50000, USUAL_ROOM = 2048 };

static _Alignas(SIM_LINE) uint64_t records[USUAL_ROOM + JOURNAL_MAX_BLOCK + MODEL_RECORD_PADDING];
uint64_t *journal_room_end;

static ThreadId writer; /* whose shadow registers hold the state, or VG_INVALID_THREADID */
static ULong opened_at_block;

/* Registers are known only between blocks, so a sample must fall in the block that is about to run.
 * The room is therefore kept too small to reach the next sample. Only a block that overruns the
 * room can, and such a block begins by calling journal_make_room, which notes the position. */
static struct {
    bool on;
    struct sample_clock clock; /* one for the process, whose threads run in turn */
    struct position position;
} sampling;

static uint64_t records_short_of_sample(void) {
    return (sampling.clock.sampler.to_go - 1) / model_most_per_record(sampling.clock.sampler.count);
}

static void open_batch(void) {
    journal_room_end =
        records + (sampling.on ? VG_MIN(records_short_of_sample(), USUAL_ROOM) : USUAL_ROOM);
    struct journal_state state = {.cursor = records};
    VG_(set_shadow_regs_area)(writer, 1, 0, sizeof state, (const UChar *)&state);
}

/* A record has the low bits of its instruction's address, which lies in the block. */
static uint64_t sampled_instruction(void) {
    enum { MOST_BEFORE_BLOCK = 128 };
    uint64_t site = sampling.clock.sampler.record >> RECORD_TAG_SHIFT >> TAG_SITE_SHIFT;
    uint64_t lowest = sampling.position.ip - MOST_BEFORE_BLOCK;
    return lowest + (site - lowest) % TAG_SITES;
}

static void send_sample(void) {
    sampling.position.access_ip = sampled_instruction();
    samples_send(writer, &sampling.position, sample_clock_take(&sampling.clock));
}

static void restart_clock(ThreadId child) {
    (void)child;
    sample_clock_start(&sampling.clock, sampling.clock.sampler.count);
}

static void close_batch(void) {
    struct journal_state state;
    VG_(get_shadow_regs_area)(writer, (UChar *)&state, 1, 0, sizeof state);
    struct sender *sender = &task_of(writer)->sender;
    struct model_input input = {.records = records,
                                .record_count = state.cursor - records,
                                .instructions = state.instructions};
    model_play(models_of(writer), &input, &sender->tally,
               sampling.on ? &sampling.clock.sampler : NULL);
    sender_publish(sender);
    if (sampling.on && sample_clock_is_due(&sampling.clock)) send_sample();
}

void journal_make_room(void) {
    close_batch();
    open_batch();
    if (sampling.on && records_short_of_sample() < JOURNAL_MAX_BLOCK)
        sampling.position = samples_position(writer);
}

void journal_flush(void) {
    if (writer != VG_INVALID_THREADID) close_batch();
    writer = VG_INVALID_THREADID;
}

/* rt_sigreturn brings back old shadow registers. Every system call flushes the journal, so this
 * then writes them afresh. */
static void on_start_code(ThreadId tid, ULong blocks_done) {
    if (tid == writer && blocks_done - opened_at_block < MAX_UNFLUSHED_BLOCKS) return;
    journal_flush();
    writer = tid;
    opened_at_block = blocks_done;
    open_batch();
}

static void on_thread_exit(ThreadId tid) {
    if (tid == writer) journal_flush();
    models_end_thread(tid);
}

void journal_init(int sampled_count) {
    sampling.on = sampled_count >= 0;
    if (sampling.on) {
        sample_clock_start(&sampling.clock, sampled_count);
        VG_(atfork)(NULL, NULL, restart_clock);
    }
    VG_(track_start_client_code)(on_start_code);
    VG_(track_pre_thread_ll_exit)(on_thread_exit);
}
