#include "counters/sim/model/windows/windows.h"

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/state.h"

/* The schedule, in work. */
enum {
    PLAYED_WHOLE = 16 << 20,
    SHORTEST_WARM_UP = 24 << 10,
    USUAL_WARM_UP = 512 << 10,
    LONG_WARM_UP = 1 << 20,
    LONGEST_WARM_UP = 16 << 20,
    SHORTEST_MEASUREMENT = 48 << 10,
    AGE_PER_GAP = 8, /* at least, so that no gap is a large part of a task */
    GAP_PER_WINDOW = 14,
    QUIET_GAP_PER_WINDOW = 36, /* while nearly every access hits L1 */
};

static uint64_t least(uint64_t one, uint64_t other) {
    return one < other ? one : other;
}

static uint64_t most(uint64_t one, uint64_t other) {
    return one > other ? one : other;
}

/* ---- The schedule ---- */

static void begin_stage(struct windows *windows, enum window_stage stage) {
    windows->stage = stage;
    windows->stage_age = 0;
}

static uint64_t measurement_after(uint64_t warm_up) {
    return most(warm_up / 2, SHORTEST_MEASUREMENT);
}

/* Many short windows have the least noise and miss no short phase, but a long warm-up has the least
 * bias. This goes by earlier windows: a length that suited the moment would favour some phases. */
static uint64_t choose_warm_up(const struct estimates *estimates, const struct model_thread *thread,
                               uint64_t longest_gap) {
    uint64_t affordable = most(longest_gap / GAP_PER_WINDOW * 2 / 3, LONG_WARM_UP);
    uint64_t longest =
        estimates_l2_is_costly(estimates) ? least(affordable, LONGEST_WARM_UP) : USUAL_WARM_UP;
    return most(least(estimates_warm_up_needed(estimates, thread), longest), SHORTEST_WARM_UP);
}

/* A gap is from half its mean to one and a half times it, so as not to fall in step with a loop. */
static void begin_measurement(struct windows *windows, const struct model_thread *thread) {
    uint64_t longest_gap = windows->age / AGE_PER_GAP;
    uint64_t warm_up = choose_warm_up(&windows->estimates, thread, longest_gap);
    uint64_t ratio =
        estimates_l1_matters(&windows->estimates) ? GAP_PER_WINDOW : QUIET_GAP_PER_WINDOW;
    uint64_t mean = least((warm_up + measurement_after(warm_up)) * ratio, longest_gap);
    windows->random = windows->random * 6364136223846793005 + 1442695040888963407;
    windows->measurement = measurement_after(windows->gap ? windows->warm_up : USUAL_WARM_UP);
    windows->last_left_out = windows->gap ? windows->gap + windows->warm_up : 0;
    windows->gap = windows->age < PLAYED_WHOLE ? 0 : mean / 2 + (windows->random >> 33) % mean;
    windows->warm_up = warm_up;
    begin_stage(windows, WINDOW_MEASURES);
}

static void advance(struct windows *windows, const struct model_thread *thread, uint64_t work) {
    windows->age += work;
    windows->stage_age += work;
    switch (windows->stage) {
    case WINDOW_GAP:
        if (windows->stage_age >= windows->gap) begin_stage(windows, WINDOW_WARMS);
        break;
    case WINDOW_WARMS:
        if (windows->stage_age >= windows->warm_up) begin_measurement(windows, thread);
        break;
    case WINDOW_MEASURES:
        windows->cold_work -= least(work, windows->cold_work);
        if (windows->stage_age < windows->measurement) break;
        estimates_end_measurement(&windows->estimates, thread);
        if (windows->gap)
            begin_stage(windows, WINDOW_GAP);
        else
            begin_measurement(windows, thread);
    }
}

void windows_restart(struct windows *windows) {
    if (windows->age == 0) return;
    if (windows->stage != WINDOW_MEASURES) windows->cold_work = LONG_WARM_UP;
    windows->age = windows->gap = 0;
    estimates_restart(&windows->estimates);
    windows->measurement = SHORTEST_MEASUREMENT;
    begin_stage(windows, WINDOW_MEASURES);
}

/* ---- Playing ---- */

/* A measurement's samples also stand for half of what is left out on either side, so its count
 * seems to grow faster by that much. */
static void play_with_weight(const struct windows *windows, struct model_thread *thread,
                             const struct model_input *input, struct model_tally *tally,
                             struct model_sampler *sampler) {
    enum { ONE = 256 };
    if (!sampler || !windows->gap) {
        model_play(thread, input, tally, sampler);
        return;
    }
    uint64_t left_out = (windows->last_left_out + windows->gap + windows->warm_up) / 2;
    int64_t weight = (int64_t)(ONE + left_out * ONE / windows->measurement);
    int64_t to_go = sampler->to_go, scaled = (to_go * ONE + weight - 1) / weight;
    sampler->to_go = scaled;
    model_play(thread, input, tally, sampler);
    sampler->to_go = to_go - (scaled - sampler->to_go) * weight / ONE;
}

void windows_play(struct windows *windows, struct model_thread *thread,
                  const struct model_input *input, struct model_tally *tally,
                  struct model_sampler *sampler) {
    struct estimates *estimates = &windows->estimates;
    bool measures = windows->stage == WINDOW_MEASURES && !input->is_skipped;
    uint64_t grown[SIM_COUNTS];
    for (int count = 0; count < SIM_COUNTS; count++) grown[count] = -tally->counts[count];
    play_with_weight(windows, thread, input, tally, measures ? sampler : NULL);
    for (int count = 0; count < SIM_COUNTS; count++) grown[count] += tally->counts[count];
    /* Every access costs a hit, whether or not it is played. */
    if (thread->process->config.kind == MODEL_CPU)
        grown[SIM_COST] -= grown[SIM_ACCESSES] * COST_HIT;

    if (!measures) {
        if (!input->is_skipped) estimates_warm_up(estimates, grown);
        if (input->swept_lines) estimates_miss_sweep(estimates, input->swept_lines, thread);
        estimates_replace(estimates, grown, tally);
    } else {
        estimates_measure(estimates, grown);
        if (model_has_skipped(thread))
            estimates_doubt(estimates, grown, windows->cold_work ? DOUBT_ALL : DOUBT_SOME, tally);
    }
    if (!input->is_skipped || windows->stage == WINDOW_GAP)
        advance(windows, thread, grown[SIM_INSTRUCTIONS] + grown[SIM_ACCESSES]);
}
