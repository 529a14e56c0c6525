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
    FIRST_MEASUREMENTS = 256 << 10,
    CONFIRMING_WARM_UP = 512 << 10,
    AGE_PER_GAP = 16, /* at least, so that no gap is a large part of a task */
    GAP_PER_WINDOW = 14,
    QUIET_GAP_PER_WINDOW = 36, /* while nearly every access hits L1 */
};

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

/* Where misses take over a cycle for each unit of work, gaps shrink in proportion: the model is
 * then cheap beside the program, and a wrong guess is dear. A gap is from half its mean to one and
 * a half times it, so as not to fall in step with a loop. */
static void begin_gap(struct windows *windows, const struct model_thread *thread,
                      uint64_t miss_cost) {
    const struct estimates *estimates = &windows->estimates;
    uint64_t longest = windows->age / AGE_PER_GAP, work = windows->stage_age;
    windows->warm_up = choose_warm_up(estimates, thread, longest);
    windows->measurement = measurement_after(windows->warm_up);
    uint64_t ratio = estimates_l1_matters(estimates) ? GAP_PER_WINDOW : QUIET_GAP_PER_WINDOW;
    uint64_t mean = least((windows->warm_up + windows->measurement) * ratio, longest);
    mean = 1 + mean * work / most(work, miss_cost);
    windows->random = windows->random * 6364136223846793005 + 1442695040888963407;
    windows->gap = 1 + mean / 2 + (windows->random >> 33) % mean;
    begin_stage(windows, WINDOW_GAP);
}

/* A sudden high cost may be a short burst, which must not stand for a whole gap. So it is measured
 * once more before it is believed. */
static void end_measurement(struct windows *windows, const struct model_thread *thread) {
    struct estimates *estimates = &windows->estimates;
    uint64_t miss_cost = estimates->measured[SIM_MISS_COST];
    windows->confirms = windows->gap && !windows->confirms && estimates_surprise(estimates);
    if (windows->confirms) {
        estimates_set_aside(estimates);
        windows->gap = 0;
        windows->warm_up = CONFIRMING_WARM_UP;
        begin_stage(windows, WINDOW_WARMS);
        return;
    }
    estimates_end_measurement(estimates, thread);
    if (windows->age < PLAYED_WHOLE)
        begin_stage(windows, WINDOW_MEASURES);
    else
        begin_gap(windows, thread, miss_cost);
}

static void advance(struct windows *windows, const struct model_thread *thread, uint64_t work) {
    windows->age += work;
    windows->stage_age += work;
    switch (windows->stage) {
    case WINDOW_GAP:
        if (windows->stage_age >= windows->gap) begin_stage(windows, WINDOW_WARMS);
        break;
    case WINDOW_WARMS:
        if (windows->stage_age >= windows->warm_up) begin_stage(windows, WINDOW_MEASURES);
        break;
    case WINDOW_MEASURES:
        windows->cold_work -= least(work, windows->cold_work);
        if (windows->stage_age >=
            (windows->measurement ? windows->measurement : FIRST_MEASUREMENTS))
            end_measurement(windows, thread);
    }
}

void windows_restart(struct windows *windows) {
    if (windows->age == 0) return;
    if (windows->stage != WINDOW_MEASURES) windows->cold_work = LONG_WARM_UP;
    windows->age = windows->gap = windows->warm_up = windows->measurement = 0;
    estimates_restart(&windows->estimates);
    begin_stage(windows, WINDOW_MEASURES);
}

/* ---- Playing ---- */

/* A measurement's samples also stand for the gap and the warm-up before it, so its count
 * seems to grow faster by that much. */
static void play_with_weight(const struct windows *windows, struct model_thread *thread,
                             const struct model_input *input, struct model_tally *tally,
                             struct model_sampler *sampler) {
    enum { ONE = 256 };
    if (!sampler || !windows->warm_up) {
        model_play(thread, input, tally, sampler);
        return;
    }
    uint64_t left_out = windows->gap + windows->warm_up;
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
    /* Sharing is found only between threads that both have windows often enough. */
    if (!windows->has_had_company && thread->process->threads_alive > 1) {
        windows->has_had_company = true;
        windows_restart(windows);
    }
}
