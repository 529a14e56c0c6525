#include "counters/plan/trial.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "counters/groups/groups.h"

enum { LINE = 64, LINES = 1024, BRIEF_ROUNDS = 1, LONG_ROUNDS = 64 };

/* Instructions, cycles, branches, and loads that miss every cache: the work causes them all. */
static bool must_count(const struct resolved_event *event) {
    static const char *const roles[] = {"cycles", "branches"};
    if (!event->role || event->terms[0].attr.exclude_user) return false;
    for (size_t i = 0; i < DEFAULT_EVENT_COUNT; i++)
        if (strcmp(event->role, default_events[i]) == 0) return true;
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (strcmp(event->role, roles[i]) == 0) return true;
    return false;
}

static void evict(volatile char *line) {
#if defined(__x86_64__)
    __asm__ volatile("clflush %0; mfence" : "+m"(*line) : : "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dc civac, %0; dsb sy" : : "r"(line) : "memory");
#endif
}

/* Each round loads lines that it has just evicted, in an order that no prefetcher follows. */
static void work(int rounds) {
    volatile char *block =
        mmap(NULL, LINES * LINE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) return;
    unsigned line = 0;
    for (int i = 0; i < rounds * 128; i++) {
        line = (line * 205 + 113) % LINES;
        block[line * LINE] = 0;
        evict(&block[line * LINE]);
        line += block[line * LINE];
    }
    munmap((void *)block, LINES * LINE);
}

/* A type of core that this thread may not run on stays untried. */
static void work_on_each_core(const struct machine *machine, int rounds) {
    cpu_set_t allowed;
    if (!machine_is_hybrid(machine) || sched_getaffinity(0, sizeof allowed, &allowed) != 0) {
        work(rounds);
        return;
    }
    for (size_t i = 0; i < machine->core_count; i++) {
        cpu_set_t cpus;
        CPU_AND(&cpus, &allowed, &machine->cores[i].cpus);
        if (sched_setaffinity(0, sizeof cpus, &cpus) == 0) work(rounds);
    }
    sched_setaffinity(0, sizeof allowed, &allowed);
}

static bool has_hardware(const struct layout *layout) {
    return layout->group_count > 0 && layout->groups[0].core != SOFTWARE;
}

static bool observe(const struct layout *layout, int rounds, struct reading *readings,
                    struct error *error) {
    static const struct target self = {.kind = TARGET_TASK, .cpu = ANY_CPU};
    struct raw_counts *counts = raw_counts_create(layout);
    if (!counts) return error_set(error, ENOMEM, "out of memory");
    struct groups *groups =
        groups_open(layout, &self, &(struct groups_options){.pinned = true}, error);
    bool counted = groups != NULL;
    if (groups) {
        if (has_hardware(layout)) work_on_each_core(layout->machine, rounds);
        counted = groups_read(groups, counts) ||
                  error_set(error, ENOSPC, "too few hardware counters are free");
        raw_counts_read(counts, readings);
    }
    groups_close(groups);
    raw_counts_destroy(counts);
    return counted;
}

static event_set find_silent(const struct trial *trial, event_set set,
                             const struct reading *readings) {
    event_set silent = 0;
    for (size_t i = 0; i < trial->event_count; i++)
        if ((set & EVENT_BIT(i)) && must_count(&trial->events[i]) &&
            readings[i].state == COUNT_EXACT && readings[i].value == 0)
            silent |= EVENT_BIT(i);
    return silent;
}

bool trial_run(const struct trial *trial, event_set set, event_set *silent, struct error *error) {
    struct layout *layout = calloc(1, sizeof *layout);
    if (!layout) return error_set(error, ENOMEM, "out of memory");
    layout_build(layout, trial->machine, trial->events, trial->event_count, &set, 1);
    layout->multiplexed = trial->with_clock;

    struct reading readings[MAX_EVENTS] = {0};
    bool counted = observe(layout, BRIEF_ROUNDS, readings, error);
    if (counted && silent && find_silent(trial, set, readings))
        counted = observe(layout, LONG_ROUNDS, readings, error);
    if (counted && silent) *silent = find_silent(trial, set, readings);
    free(layout);
    return counted;
}

bool trial_alone(const struct trial *trial, size_t index, struct error *error) {
    event_set silent = 0;
    if (!trial_run(trial, EVENT_BIT(index), &silent, error)) return false;
    return !silent || error_set(error, ENODATA, "the counter always reads 0 on this machine");
}

/* No fixed counter takes branch misses. A PMU without that event is asked for instructions. */
size_t trial_count_counters(const struct machine *machine, int core) {
    static const uint64_t candidates[] = {PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_INSTRUCTIONS};
    struct layout *layout = calloc(1, sizeof *layout);
    size_t fitted = 0;
    for (size_t i = 0; layout && fitted == 0 && i < LENGTH(candidates); i++) {
        struct term term =
            term_generic(machine, core, PERF_TYPE_HARDWARE, candidates[i], DOMAIN_USER);
        struct error error;
        layout->machine = machine;
        layout->group_count = 1;
        for (; fitted < MAX_EVENTS; fitted++) {
            layout->members[fitted] = &term;
            layout->member_count = fitted + 1;
            layout->groups[0] = (struct group){.core = core, .count = fitted + 1};
            if (!observe(layout, BRIEF_ROUNDS, NULL, &error)) break;
        }
    }
    free(layout);
    return fitted;
}
