#include "counters/plan/trial.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/memory.h"

enum { LINE = 64 };

struct work {
    size_t lines, steps;
};

/* Each workload is run only if the one before left a term at 0. `wide` is larger than any L2, so
 * that it hits at every level. It takes milliseconds, and only the terms of a sum can need it. */
static const struct work brief = {1 << 10, 1 << 7}, longer = {1 << 10, 1 << 13},
                         wide = {1 << 17, 1 << 19};

static void evict(volatile char *line) {
#if defined(__x86_64__)
    __asm__ volatile("clflush %0; mfence" : "+m"(*line) : : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0; dsb sy" : : "r"(line) : "memory");
#endif
}

/* Touches lines in an order that no prefetcher follows, and evicts some before loading them. */
static void do_work(const struct work *work) {
    volatile char *block =
        mmap(NULL, work->lines * LINE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return;
    uint32_t random = 1;
    for (size_t step = 0; step < work->steps; step++) {
        random = random * 1664525 + 1013904223;
        volatile char *line = &block[(random >> 8) % work->lines * LINE];
        if (step < longer.steps && random >> 31) {
            *line = 0;
            evict(line);
        }
        *line = (char)(*line + 1);
    }
    munmap((void *)block, work->lines * LINE);
}

/* Returns a bit for each type of core that ran it: our affinity may exclude some. */
static unsigned work_on_each_core(const struct machine *machine, const struct work *work) {
    cpu_set_t allowed;
    if (!machine_is_hybrid(machine)) {
        do_work(work);
        return 1;
    }
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 0;
    unsigned tried = 0;
    for (size_t i = 0; i < machine->core_count; i++) {
        cpu_set_t cpus;
        CPU_AND(&cpus, &allowed, &machine->cores[i].cpus);
        if (sched_setaffinity(0, sizeof cpus, &cpus) != 0) continue;
        do_work(work);
        tried |= 1U << i;
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
    return tried;
}

static struct silence find_silence(const struct layout *layout, event_set set,
                                   const struct raw_counts *counts, unsigned tried_cores) {
    struct silence silence = {0};
    for (size_t i = 0; i < layout->event_count; i++) {
        const struct resolved_event *event = &layout->events[i];
        if (!(set & EVENT_BIT(i)) || !event->always_occurs) continue;
        size_t zeros = 0;
        for (size_t j = 0; j < event->term_count; j++) {
            int core = event->terms[j].core;
            zeros += core != SOFTWARE && (tried_cores >> core & 1) &&
                     raw_counts_of(counts, layout->member_of[i][j]) == 0;
        }
        if (zeros == 0) continue;
        if (zeros < event->term_count && !event->from_recipe && event_is_sum(event))
            silence.doubtful |= EVENT_BIT(i);
        else
            silence.dead |= EVENT_BIT(i);
    }
    return silence;
}

static bool has_hardware(const struct layout *layout) {
    return layout->group_count > 0 && layout->groups[0].core != SOFTWARE;
}

/* Looks for silence among the events in `set`. */
static bool observe(const struct layout *layout, const struct groups_options *options,
                    const struct work *work, event_set set, struct silence *silence,
                    struct error *error) {
    static const struct target self = {.kind = TARGET_TASK, .cpu = ANY_CPU};
    struct raw_counts *counts = raw_counts_create(layout);
    if (!counts) return error_set(error, ENOMEM, "out of memory");
    struct groups *groups = groups_open(layout, &self, options, error);
    bool counted = groups != NULL;
    if (groups) {
        unsigned tried_cores = has_hardware(layout) ? work_on_each_core(layout->machine, work) : 0;
        counted = groups_read(groups, counts) ||
                  error_set(error, ENOSPC, "too few hardware counters are free");
        if (counted && silence) *silence = find_silence(layout, set, counts, tried_cores);
    }
    groups_close(groups);
    raw_counts_destroy(counts);
    return counted;
}

/* The work is done in user mode, so even --domain=kernel must count that to see it. */
static void include_user_mode(void *context, size_t member, struct perf_event_attr *attr) {
    (void)context, (void)member;
    attr->exclude_user = 0;
}

static const struct groups_options pinned = {.pinned = true, .prepare = include_user_mode};

static bool has_sum(const struct trial *trial, event_set set) {
    for (size_t i = 0; i < trial->event_count; i++)
        if ((set & EVENT_BIT(i)) && event_is_sum(&trial->events[i])) return true;
    return false;
}

bool trial_run(const struct trial *trial, event_set set, struct silence *silence,
               struct error *error) {
    struct layout *layout = malloc(sizeof *layout);
    if (!layout) return error_set(error, ENOMEM, "out of memory");
    layout_build(layout, trial->machine, trial->events, trial->event_count, &set, 1);
    layout->multiplexed = trial->with_clock;

    bool counted = observe(layout, &pinned, &brief, set, silence, error);
    if (counted && silence && (silence->dead || silence->doubtful))
        counted = observe(layout, &pinned, &longer, set, silence, error);
    if (counted && silence && has_sum(trial, silence->dead | silence->doubtful))
        counted = observe(layout, &pinned, &wide, set, silence, error);
    free(layout);
    return counted;
}

bool trial_alone(const struct trial *trial, size_t index, struct error *error) {
    struct silence silence = {0};
    if (!trial_run(trial, EVENT_BIT(index), &silence, error)) return false;
    if (!silence.dead) return true;
    error_set(error, ENODATA, "%s always reads 0 on this machine",
              event_is_sum(&trial->events[index]) ? "a counter that it is made of" : "the counter");
    return error_classify(error, ERROR_DEAD_COUNTER);
}

bool trial_of_layout(const struct layout *layout, const struct groups_options *options) {
    struct error error;
    return observe(layout, options, &brief, 0, NULL, &error);
}

/* No fixed counter takes branch misses. A PMU without that event is asked for instructions. */
size_t trial_count_counters(const struct machine *machine, int core) {
    static const uint64_t candidates[] = {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_INSTRUCTIONS};
    struct layout *layout = calloc(1, sizeof *layout);
    size_t fitted = 0;
    for (size_t i = 0; layout && fitted == 0 && i < LENGTH(candidates); i++) {
        struct term term =
            term_generic(machine, core, PERF_TYPE_HARDWARE, candidates[i], DOMAIN_USER);
        layout->machine = machine;
        layout->group_count = 1;
        for (; fitted < MAX_EVENTS; fitted++) {
            layout->members[fitted] = &term;
            layout->member_count = fitted + 1;
            layout->groups[0] = (struct event_group){.core = core, .count = fitted + 1};
            if (!trial_of_layout(layout, &pinned)) break;
        }
    }
    free(layout);
    return fitted;
}
