#include "counters/sim/model/windows/estimates.h"

#include "counters/sim/model/cpu/costs.h"
#include "counters/sim/model/state.h"

enum { RATE_BITS = 24, ONE = 1 << RATE_BITS };

/* Caches keep their lines across a gap, so some that are missing would have been fetched in it, and
 * some that are there would have been evicted. These allow for what a full warm-up leaves of that,
 * in percent of a count. */
static const uint8_t bias_percents[SIM_COUNTS] = {
    [SIM_L1_MISSES] = 1,   [SIM_L2_MISSES] = 8,        [SIM_LLC_MISSES] = 20,
    [SIM_COST] = 2,        [SIM_PREFETCHED_LINES] = 8, [SIM_SHARING_MISSES] = 25,
    [SIM_TLB_MISSES] = 10, [SIM_MISS_COST] = 2,        [SIM_CYCLES] = 3,
    [SIM_BRANCH_COST] = 5, [SIM_BRANCH_MISSES] = 5,    [SIM_CODE_COST] = 10,
    [SIM_L1I_MISSES] = 1,  [SIM_ITLB_MISSES] = 50,     [SIM_KERNEL_COST] = 25,
    [SIM_WORK_COST] = 1,   [SIM_BRANCHES] = 1,         [SIM_L1I_ACCESSES] = 1,
    [SIM_PAUSES] = 25,
};

/* So much more is in doubt if the warm-up has replaced none of a cache's lines. */
enum { COLD_BIAS_PERCENT = 90 };

/* The instructions or the accesses among `counts`, whichever a count's rates go by. */
static uint64_t basis_of(enum sim_count count, const uint64_t *counts) {
    return counts[sim_count_traits[count] & SIM_IN_BREAKDOWN ? SIM_INSTRUCTIONS : SIM_ACCESSES];
}

/* ---- Between measurements ---- */

/* The bits of the IEEE 754 double that is next below. */
static uint64_t double_bits(unsigned __int128 number) {
    enum { MANTISSA_BITS = 52, EXPONENT_BIAS = 1023 };
    if (!number) return 0;
    uint64_t high = (uint64_t)(number >> 64);
    unsigned zeroes = high ? __builtin_clzll(high) : 64 + __builtin_clzll((uint64_t)number);
    uint64_t mantissa = (uint64_t)(number << zeroes << 1 >> (128 - MANTISSA_BITS));
    return (uint64_t)(EXPONENT_BIAS + 127 - zeroes) << MANTISSA_BITS | mantissa;
}

/* Adds an amount in units of 2^-24, and returns the whole ones that this makes. */
static uint64_t carry(uint64_t *fraction, uint64_t amount) {
    amount += *fraction;
    *fraction = amount % ONE;
    return amount / ONE;
}

/* One rate stands for a whole gap, so its noise grows in line with the gap. */
static unsigned __int128 squared_noise_now(const struct estimates *estimates,
                                           enum sim_count count) {
    const struct extrapolation *known = &estimates->counts[count];
    uint64_t noise = known->noise_rate * basis_of(count, estimates->left_out) / ONE;
    return known->squared_noise + (unsigned __int128)noise * noise;
}

void estimates_miss_sweep(struct estimates *estimates, uint64_t lines,
                          const struct model_thread *thread) {
    static const uint8_t most_per_line[MODEL_LRU + 1][SIM_COUNTS] = {
        [MODEL_CPU] = {[SIM_L1_MISSES] = 1,
                       [SIM_PREFETCHED_LINES] = 1,
                       [SIM_COST] = TRANSFER_MEMORY,
                       [SIM_MISS_COST] = TRANSFER_MEMORY,
                       [SIM_CYCLES] = TRANSFER_MEMORY},
        [MODEL_LRU] = {[SIM_L1_MISSES] = 1, [SIM_L2_MISSES] = 1, [SIM_LLC_MISSES] = 1},
    };
    for (int count = 0; count < SIM_COUNTS; count++) {
        uint64_t noise = 2 * lines * most_per_line[thread->process->config.kind][count];
        estimates->counts[count].squared_noise += (unsigned __int128)noise * noise;
    }
}

void estimates_replace(struct estimates *estimates, const uint64_t *grown,
                       struct model_tally *tally) {
    uint64_t *counts = tally->counts;
    estimates->left_out[SIM_INSTRUCTIONS] += grown[SIM_INSTRUCTIONS];
    estimates->left_out[SIM_ACCESSES] += grown[SIM_ACCESSES];
    tally->has_errors = true;
    tally->errors.skipped_work += grown[SIM_INSTRUCTIONS] + grown[SIM_ACCESSES];
    for (int count = 0; count < SIM_COUNTS; count++) {
        struct extrapolation *known = &estimates->counts[count];
        if (!model_estimates(count) || !(known->noise_rate | known->bias_rate | grown[count]))
            continue;
        uint64_t basis = basis_of(count, grown);
        known->balance += (int64_t)(known->rate * basis);
        int64_t paid = known->balance > 0 ? known->balance / ONE : 0;
        known->balance -= paid * ONE;
        counts[count] += (uint64_t)paid - grown[count];
        tally->errors.bias[count] += carry(&known->bias_fraction, known->bias_rate * basis);
        tally->errors.squared_noise[count] = double_bits(squared_noise_now(estimates, count));
    }
    if (estimates->counts_llc_misses_once) counts[SIM_LLC_MISSES] += grown[SIM_LLC_MISSES];
    if (counts[SIM_CYCLES])
        counts[SIM_CYCLES] = counts[SIM_WORK_COST] + counts[SIM_MISS_COST] +
                             counts[SIM_BRANCH_COST] + counts[SIM_CODE_COST] +
                             counts[SIM_KERNEL_COST];
}

/* ---- Measurements ---- */

void estimates_warm_up(struct estimates *estimates, const uint64_t *grown) {
    for (int count = 0; count < SIM_COUNTS; count++) estimates->warmed[count] += grown[count];
}

void estimates_measure(struct estimates *estimates, const uint64_t *grown) {
    for (int count = 0; count < SIM_COUNTS; count++) estimates->measured[count] += grown[count];
}

void estimates_doubt(struct estimates *estimates, const uint64_t *grown, enum doubt how_much,
                     struct model_tally *tally) {
    tally->has_errors = true;
    for (int count = 0; count < SIM_COUNTS; count++) {
        if (!bias_percents[count]) continue;
        uint64_t share = how_much == DOUBT_ALL ? ONE : (uint64_t)bias_percents[count] * ONE / 100;
        tally->errors.bias[count] +=
            carry(&estimates->counts[count].bias_fraction, grown[count] * share);
    }
}

/* Threads have their windows at different times. The writes that another has made in its last one
 * cause their misses as soon as ours begins. So those of the warm-up count too, spread over the
 * whole window. */
static void spread_sharing_misses(struct estimates *estimates) {
    uint64_t *measured = estimates->measured, accesses = measured[SIM_ACCESSES];
    uint64_t all = estimates->warmed[SIM_SHARING_MISSES] + measured[SIM_SHARING_MISSES];
    uint64_t added = all * accesses / most(accesses + estimates->warmed[SIM_ACCESSES], 1) -
                     measured[SIM_SHARING_MISSES];
    measured[SIM_SHARING_MISSES] += added;
    measured[SIM_L1_MISSES] += added;
    measured[SIM_L2_MISSES] += added;
    measured[SIM_COST] += added * LATENCY_OTHER_CORE;
    measured[SIM_MISS_COST] += added * LATENCY_OTHER_CORE;
}

/* The noise goes by how far recent measurements lie from each other. Even a count that didn't grow
 * in them may do so once or twice in as much work. */
static void take_rate(struct estimates *estimates, enum sim_count count, uint64_t unseen) {
    struct extrapolation *known = &estimates->counts[count];
    uint64_t basis = most(basis_of(count, estimates->measured), 1);
    uint64_t rate = estimates->measured[count] * ONE / basis, last = known->last_measured_rate;
    uint64_t change = most(rate, last) - least(rate, last);
    known->squared_noise = squared_noise_now(estimates, count);
    known->balance -= (int64_t)(known->rate * basis_of(count, estimates->left_out) / 2);
    known->noise_rate = most(most(change, known->noise_rate * 7 / 8), unseen * ONE / basis);
    known->rate = known->last_measured_rate = rate;
    known->bias_rate = rate * bias_percents[count] / 100;
}

static uint64_t two_events(enum sim_count count) {
    return sim_count_traits[count] & SIM_IN_CYCLES ? 2 * LATENCY_MEMORY : 2;
}

static bool can_grow(const struct model_process *process, enum sim_count count) {
    if (sim_count_traits[count] & SIM_IN_BREAKDOWN) return process->config.breakdown;
    if (process->config.kind == MODEL_LRU) return sim_count_traits[count] & SIM_IN_LRU;
    return count != SIM_SHARING_MISSES || process->threads_alive > 1;
}

static void doubt_cost(struct estimates *estimates, uint64_t rate) {
    struct extrapolation *counts = estimates->counts;
    uint64_t cost = least(rate, counts[SIM_MISS_COST].rate);
    const uint64_t *measured = estimates->measured;
    counts[SIM_COST].bias_rate += cost;
    counts[SIM_MISS_COST].bias_rate += cost;
    if (measured[SIM_CYCLES])
        counts[SIM_CYCLES].bias_rate +=
            cost * measured[SIM_ACCESSES] / most(measured[SIM_INSTRUCTIONS], 1);
}

/* Adds to the bias of a count of misses, and so to that of the costs. */
static void doubt(struct estimates *estimates, enum sim_count count, uint64_t rate,
                  unsigned cycles_each) {
    estimates->counts[count].bias_rate += rate;
    doubt_cost(estimates, rate * cycles_each);
}

static uint64_t lines_of(const struct cache *cache) {
    return (uint64_t)cache->sets * cache->ways;
}

static uint64_t l2_fills(const uint64_t *counts) {
    return counts[SIM_L2_MISSES] + counts[SIM_PREFETCHED_LINES];
}

static void doubt_if_stale(struct estimates *estimates, enum sim_count count, uint64_t fills,
                           const struct cache *cache, unsigned cycles_each) {
    uint64_t lines = most(lines_of(cache), 1), stale = lines - least(fills, lines);
    uint64_t rate = estimates->counts[count].rate * stale / lines * stale / lines;
    doubt(estimates, count, rate * COLD_BIAS_PERCENT / 100, cycles_each);
}

static void judge_warm_up(struct estimates *estimates, const struct model_thread *thread) {
    const uint64_t *warmed = estimates->warmed;
    const struct cache *l2 = &thread->caches->l2;
    uint64_t sharing = estimates->counts[SIM_SHARING_MISSES].bias_rate;
    doubt(estimates, SIM_L1_MISSES, sharing, 0);
    doubt(estimates, SIM_L2_MISSES, sharing, LATENCY_OTHER_CORE);
    if (!warmed[SIM_INSTRUCTIONS]) return; /* there was no gap either */
    doubt_if_stale(estimates, SIM_L2_MISSES, l2_fills(warmed), l2, LATENCY_LLC);
    doubt_if_stale(estimates, SIM_PREFETCHED_LINES, l2_fills(warmed), l2, TRANSFER_LLC);
    doubt_if_stale(estimates, SIM_TLB_MISSES, warmed[SIM_TLB_MISSES], &thread->second_tlb,
                   LATENCY_PAGE_WALK);
}

/* While a process fits in the LLC, each of its lines misses that only once. Windows meet such lines
 * late, but still meet each once, so their misses are not scaled up. In a larger process, a line
 * that has stayed since an earlier window may really have been evicted in a gap. */
static void judge_llc(struct estimates *estimates, const struct model_process *process) {
    enum { ACCESSES_PER_UNSEEN_LINE = 1 << 18 };
    struct extrapolation *misses = &estimates->counts[SIM_LLC_MISSES];
    estimates->counts_llc_misses_once = footprint_pages(process) <= cache_pages(&process->llc);
    if (estimates->counts_llc_misses_once) {
        doubt(estimates, SIM_LLC_MISSES, misses->rate, LATENCY_MEMORY - LATENCY_LLC);
        misses->bias_rate += ONE / ACCESSES_PER_UNSEEN_LINE;
        misses->rate = 0;
        return;
    }
    doubt_cost(estimates,
               estimates->counts[SIM_PREFETCHED_LINES].rate * (TRANSFER_MEMORY - TRANSFER_LLC) / 2);
    uint64_t accesses = most(estimates->counts[SIM_L2_MISSES].rate, misses->rate);
    doubt(estimates, SIM_LLC_MISSES, least(accesses - misses->rate, misses->rate) / 4,
          LATENCY_MEMORY - LATENCY_LLC);
}

enum { COSTLY_SCORE = 4 };

/* A longer warm-up removes misses, so it takes fewer to stay costly than to become so. */
static void score_l2(struct estimates *estimates) {
    const uint64_t *measured = estimates->measured;
    unsigned per_mille = estimates_l2_is_costly(estimates) ? 4 : 15;
    if (measured[SIM_L2_MISSES] * LATENCY_LLC * 1000 >=
        (measured[SIM_ACCESSES] + measured[SIM_COST]) * per_mille)
        estimates->costly_score += estimates->costly_score < 2 * COSTLY_SCORE;
    else
        estimates->costly_score -= estimates->costly_score > 0;
}

bool estimates_l2_is_costly(const struct estimates *estimates) {
    return estimates->costly_score >= COSTLY_SCORE;
}

static void clear_window(struct estimates *estimates) {
    estimates->left_out[SIM_INSTRUCTIONS] = estimates->left_out[SIM_ACCESSES] = 0;
    for (int count = 0; count < SIM_COUNTS; count++)
        estimates->warmed[count] = estimates->measured[count] = 0;
}

void estimates_end_measurement(struct estimates *estimates, const struct model_thread *thread) {
    spread_sharing_misses(estimates);
    for (int count = 0; count < SIM_COUNTS; count++)
        if (model_estimates(count))
            take_rate(estimates, count, can_grow(thread->process, count) ? two_events(count) : 0);
    score_l2(estimates);
    judge_warm_up(estimates, thread);
    judge_llc(estimates, thread->process);
    for (int count = 0; count < SIM_COUNTS; count++) {
        struct extrapolation *known = &estimates->counts[count];
        known->balance += (int64_t)(known->rate * basis_of(count, estimates->left_out) / 2);
        estimates->recent[count] += estimates->measured[count] - estimates->recent[count] / 8;
    }
    clear_window(estimates);
}

static uint64_t measured_rate(const struct estimates *estimates, enum sim_count count) {
    return estimates->measured[count] * ONE / most(basis_of(count, estimates->measured), 1);
}

bool estimates_surprise(const struct estimates *estimates) {
    const uint64_t *measured = estimates->measured;
    return measured[SIM_MISS_COST] > measured[SIM_INSTRUCTIONS] + measured[SIM_ACCESSES] &&
           measured_rate(estimates, SIM_MISS_COST) > 2 * estimates->counts[SIM_MISS_COST].rate;
}

void estimates_set_aside(struct estimates *estimates) {
    for (int count = 0; count < SIM_COUNTS; count++) {
        struct extrapolation *known = &estimates->counts[count];
        if (model_estimates(count))
            known->noise_rate = most(known->noise_rate, measured_rate(estimates, count) / 2);
    }
    for (int count = 0; count < SIM_COUNTS; count++) {
        estimates->warmed[count] += estimates->measured[count];
        estimates->measured[count] = 0;
    }
}

void estimates_restart(struct estimates *estimates) {
    for (int count = 0; count < SIM_COUNTS; count++) {
        estimates->counts[count].squared_noise = squared_noise_now(estimates, count);
        estimates->counts[count].balance = 0;
    }
    clear_window(estimates);
}

bool estimates_l1_matters(const struct estimates *estimates) {
    return estimates->recent[SIM_L1_MISSES] * 1000 > estimates->recent[SIM_ACCESSES];
}

uint64_t estimates_warm_up_needed(const struct estimates *estimates,
                                  const struct model_thread *thread) {
    const uint64_t *recent = estimates->recent;
    uint64_t fills = l2_fills(recent), work = recent[SIM_INSTRUCTIONS] + recent[SIM_ACCESSES];
    /* L2's matter from about 1% of the cost on, or from 3 points of a hit rate that is of use. */
    bool costs = fills * LATENCY_LLC * 100 > recent[SIM_ACCESSES] + recent[SIM_MISS_COST];
    bool shows = fills * 32 > recent[SIM_L1_MISSES] && estimates_l1_matters(estimates);
    if (costs || shows) return lines_of(&thread->caches->l2) * work / fills;
    if (!estimates_l1_matters(estimates)) return 0;
    return 2 * lines_of(&thread->caches->l1) * work / recent[SIM_L1_MISSES];
}
