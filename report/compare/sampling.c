#include "report/compare/sampling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"

/* Hundreds of functions are tested at once, so two or three would let some through by chance. */
static const double standard_errors = 4;

static double heaviest_period(const struct profile *profile) {
    double period = 0;
    for (const struct stack *stack = profile->stacks;
         stack < profile->stacks + profile->stack_count; stack++)
        if (stack->samples) period = fmax(period, (double)stack->weight / (double)stack->samples);
    return period;
}

/* The period grows during a run, so one late sample can outweigh all of a stack's others. Where the
 * squares were not recorded, the stack is taken to be made of samples as heavy as any. */
static double weight_squares(const struct stack *stack, double heaviest) {
    double weight = (double)stack->weight;
    if (stack->samples == 1) return weight * weight;
    return stack->weight_squares > 0 ? stack->weight_squares : weight * fmin(weight, heaviest);
}

/* Lost samples are taken to have fallen like those that were kept. */
static void add_profile(struct sampling *sampling, struct sampled_stack sampled) {
    const struct profile *profile = sampled.profile;
    double kept = (double)profile_samples(profile), heaviest = heaviest_period(profile);
    double scale = (kept + (double)profile->lost_samples) / kept;
    for (size_t i = 0; i < profile->stack_count; i++) {
        sampled.stack = &profile->stacks[i];
        if (!sampled.stack->depth || !sampled.stack->samples) continue;
        sampled.events = (double)sampled.stack->weight * scale;
        sampled.squares = weight_squares(sampled.stack, heaviest) * scale * scale;
        *APPEND(sampling->stacks, sampling->count) = sampled;
    }
}

static void add_side(struct sampling *sampling, enum side side) {
    const struct repeats *repeats = sampling->comparison->sides[side]->repeats;
    size_t first = sampling->count;
    for (size_t id = 0; id < repeats->tree->process_count; id++) {
        const char *program = compare_program(sampling->comparison, side, id);
        for (size_t run = 0; run < repeats->count; run++) {
            const struct process *process = repeats_process(repeats, id, run);
            if (process && process->profile)
                add_profile(sampling, (struct sampled_stack){.profile = process->profile,
                                                             .program = program,
                                                             .side = side,
                                                             .run = run});
        }
    }
    double samples = 0;
    for (size_t i = first; i < sampling->count; i++) {
        sampling->events[side] += sampling->stacks[i].events;
        samples += (double)sampling->stacks[i].stack->samples;
    }
    sampling->periods[side] = samples > 0 ? sampling->events[side] / samples : 0;
    sampling->by_run[side] = xcalloc(repeats->count, sizeof(double));
}

struct sampling *sampling_create(const struct comparison *comparison) {
    struct sampling *sampling = xcalloc(1, sizeof *sampling);
    sampling->comparison = comparison;
    add_side(sampling, OLD);
    add_side(sampling, NEW);
    return sampling;
}

void sampling_destroy(struct sampling *sampling) {
    free(sampling->stacks);
    free(sampling->by_run[OLD]);
    free(sampling->by_run[NEW]);
    free(sampling);
}

/* A run's events are counted, and only their division among stacks is sampled, so the samples are
 * binomial. If nothing had changed, each side's variance would be the mean events, times the
 * period, times the share of the other stacks. The period is the weighted mean of both sides'
 * samples, since a side that happened to get only light ones would understate it. One more period's
 * worth is for the events after the last sample. */
struct change sampling_judge(struct sampling *sampling, const struct pair *pair,
                             const struct sampled_stack *first, const struct sampled_stack *end) {
    struct change change = {.pair = pair};
    double events[SIDES] = {0}, squares[SIDES] = {0}, deviations[SIDES];
    for (enum side side = OLD; side < SIDES; side++)
        memset(sampling->by_run[side], 0,
               sampling->comparison->sides[side]->repeats->count * sizeof(double));
    for (const struct sampled_stack *stack = first; stack < end; stack++) {
        sampling->by_run[stack->side][stack->run] += stack->events;
        events[stack->side] += stack->events;
        squares[stack->side] += stack->squares;
    }
    double pooled = (squares[OLD] + squares[NEW]) / fmax(events[OLD] + events[NEW], 1);
    double variance_per_event = 0, last_samples = 0;
    for (enum side side = OLD; side < SIDES; side++) {
        size_t runs = sampling->comparison->sides[side]->repeats->count;
        double period =
            fmax(pooled, events[side] > 0 ? squares[side] / events[side] : sampling->periods[side]);
        double others = events[side] > 0 ? 1 - events[side] / sampling->events[side] : 1;
        variance_per_event += period * others / (double)runs;
        last_samples += period * period / (double)runs;
        deviations[side] = spread_of(sampling->by_run[side], runs).deviation;
        change.values[side] =
            (struct value){.number = round(events[side] / (double)runs), .state = COUNT_EXACT};
    }
    double old = change.values[OLD].number, new = change.values[NEW].number;
    change.noise =
        hypot(standard_errors * sqrt((old + new) / 2 * variance_per_event + last_samples),
              change_noise(sampling->comparison, pair, fmax(old, new), deviations));
    change.verdict = fabs(new - old) > change.noise ? VERDICT_CHANGED : VERDICT_NOISE;
    return change;
}
