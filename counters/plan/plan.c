#include "counters/plan/plan.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/rates.h"
#include "counters/events/recipes.h"
#include "counters/obstacles.h"
#include "counters/plan/trial.h"

/* A plan while it is being made. An event that is left out keeps its index until compact(). */
struct draft {
    struct plan *plan;
    struct event_list list;
    bool breakdown;
    struct trial trial;
    event_set kept;
    struct error omissions[MAX_EVENTS]; /* why each of the others is left out */
};

__attribute__((format(printf, 2, 3))) static void add_notice(struct plan *plan, const char *format,
                                                             ...) {
    void *notices = reallocarray(plan->notices, plan->notice_count + 1, sizeof *plan->notices);
    if (!notices) return;
    plan->notices = notices;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(plan->notices[plan->notice_count++], sizeof *plan->notices, format, arguments);
    va_end(arguments);
}

static event_set all_of(const struct draft *draft) {
    return draft->list.count < MAX_EVENTS ? EVENT_BIT(draft->list.count) - 1 : UINT64_MAX;
}

static bool blame_implied(const struct draft *draft, struct error *error) {
    return obstacle_prefix(error, "cannot count %s",
                           draft->list.has_cache ? "cache events" : "the events of --breakdown");
}

/* Leaves out an event that was only implied, and refuses one that the user named. */
static bool omit(struct draft *draft, size_t index, const struct error *why, struct error *error) {
    draft->kept &= ~EVENT_BIT(index);
    draft->omissions[index] = *why;
    if (draft->list.implied & EVENT_BIT(index)) return true;
    *error = *why;
    return obstacle_prefix(error, "cannot count '%s'", draft->list.names[index]);
}

/* Where two events have one role, rates use the recipe's, or else the first. */
static void settle_roles(struct draft *draft) {
    for (size_t i = 0; i < draft->list.count; i++) {
        struct resolved_event *event = &draft->plan->events[i];
        if (!event->role) continue;
        event_set others = fit_with_role(&draft->trial, draft->kept & ~EVENT_BIT(i), event->role);
        if (draft->list.implied & EVENT_BIT(i)) continue;
        if (others & (draft->list.implied | (EVENT_BIT(i) - 1))) event->role = NULL;
    }
}

static bool resolve_all(struct draft *draft, const struct resolver *resolver, struct error *error) {
    draft->kept = all_of(draft);
    for (size_t i = 0; i < draft->list.count; i++) {
        struct error why;
        if (event_resolve(resolver, draft->list.names[i], &draft->plan->events[i], &why)) continue;
        draft->plan->events[i].term_count = 0;
        if (!omit(draft, i, &why, error)) return false;
    }
    return true;
}

static bool try_each(struct draft *draft, struct error *error) {
    for (size_t i = 0; i < draft->list.count; i++) {
        if (!(draft->kept & EVENT_BIT(i))) continue;
        struct error why;
        if (!trial_alone(&draft->trial, i, &why) && !omit(draft, i, &why, error)) return false;
    }
    return true;
}

/* A level's hit rate needs both its accesses and its misses, so if one is left out the other goes
 * too. */
static void omit_halves(struct draft *draft) {
    for (size_t i = 0; i < rate_count; i++) {
        if (rates[i].kind != RATE_HIT) continue;
        event_set pair = fit_with_role(&draft->trial, draft->list.implied, rates[i].part) |
                         fit_with_role(&draft->trial, draft->list.implied, rates[i].whole);
        event_set gone = pair & ~draft->kept, left = pair & draft->kept;
        if (!gone || !left) continue;
        draft->omissions[__builtin_ctzll(left)] = draft->omissions[__builtin_ctzll(gone)];
        draft->kept &= ~left;
    }
}

/* Some hypervisors back only the first few of the counters that they advertise. The kernel then
 * accepts a larger group, and the members that land on the other counters read 0. */
static bool blame_dead_counters(struct error *error) {
    error_set(error, ENOSPC,
              "this machine has fewer working counters than it advertises, and the "
              "rest read 0");
    return error_remedy(error, "count fewer events in one run");
}

static void shrink_default(struct draft *draft, const struct error *why) {
    event_set implied = draft->kept & draft->list.implied;
    event_set fitting =
        fit_default(&draft->trial, draft->kept & ~implied, implied, draft->breakdown);
    for (size_t i = 0; i < draft->list.count; i++)
        if (draft->kept & ~fitting & EVENT_BIT(i)) draft->omissions[i] = *why;
    draft->kept = fitting;
}

static void note_doubtful(struct draft *draft, event_set doubtful) {
    for (size_t i = 0; i < draft->list.count; i++) {
        if (!(doubtful & EVENT_BIT(i))) continue;
        draft->plan->events[i].has_silent_term = true;
        add_notice(
            draft->plan,
            "one of the native events that %s is made of read 0 in a trial; where it does so "
            "in the run, the count is marked",
            draft->list.names[i]);
    }
}

/* Checks that no event reads 0 beside the others in its bin. Smaller bins would not help: the
 * kernel would schedule two of them at once, and so use the dead counters again. */
static bool check_bins(struct draft *draft, const event_set *bins, size_t count,
                       struct error *error) {
    for (size_t i = 0; i < count; i++) {
        struct silence silence;
        if (!trial_run(&draft->trial, bins[i], &silence, error)) return false;
        note_doubtful(draft, silence.doubtful);
        if (!silence.dead) continue;
        blame_dead_counters(error);
        return obstacle_prefix(error, "cannot count '%s' beside the other events",
                               draft->list.names[__builtin_ctzll(silence.dead)]);
    }
    return true;
}

/* For events that each count alone, but not all at once: multiplexes them, or drops some default
 * ones. `have_room` means that all got a counter, but some read 0. */
static size_t divide(struct draft *draft, bool have_room, event_set *bins, struct error *error) {
    size_t count = 1;
    if (!have_room && draft->list.implied != all_of(draft)) {
        draft->trial.with_clock = true;
        count = fit_into_bins(&draft->trial, draft->kept, bins);
    } else {
        struct error why;
        error_set(&why, ENOSPC, "too few hardware counters are free");
        if (have_room) blame_dead_counters(&why);
        shrink_default(draft, &why);
        bins[0] = draft->kept;
    }
    return check_bins(draft, bins, count, error) ? count : 0;
}

/* Returns the number of bins, or 0 on failure. Usually the first trial is the only one. */
static size_t fit(struct draft *draft, event_set *bins, struct error *error) {
    struct error why;
    struct silence silence;
    omit_halves(draft);
    bool have_room = trial_run(&draft->trial, draft->kept, &silence, &why);
    if (!have_room && why.kind == ERROR_NO_PMU && draft->list.implied == all_of(draft)) {
        *error = why; /* there is no PMU, so trying each event would only say so again */
        blame_implied(draft, error);
        return 0;
    }
    if (!have_room || silence.dead) {
        if (!try_each(draft, error)) return 0;
        omit_halves(draft);
        have_room = trial_run(&draft->trial, draft->kept, &silence, &why);
    }
    if (!have_room && (why.code == EMFILE || why.code == ENFILE || why.code == ENOMEM)) {
        *error = why;
        return 0;
    }
    settle_roles(draft);
    if (!have_room || silence.dead) return divide(draft, have_room, bins, error);
    note_doubtful(draft, silence.doubtful);
    bins[0] = draft->kept;
    return 1;
}

/* It is an error if nothing at all is left of the implied events. */
static bool check_omissions(const struct draft *draft, struct error *error) {
    if (!draft->list.implied || (draft->kept & draft->list.implied)) return true;
    *error = draft->omissions[__builtin_ctzll(draft->list.implied)];
    return blame_implied(draft, error);
}

static void announce_omissions(const struct draft *draft) {
    for (event_set left = all_of(draft) & ~draft->kept; left;) {
        const char *cause = draft->omissions[__builtin_ctzll(left)].cause;
        char names[MAX_EVENTS * 16] = "", *end = names;
        for (size_t i = 0; i < draft->list.count; i++) {
            if (!(left & EVENT_BIT(i)) || strcmp(draft->omissions[i].cause, cause) != 0) continue;
            end = stpcpy(stpcpy(end, end == names ? "" : ", "), draft->list.names[i]);
            left &= ~EVENT_BIT(i);
        }
        add_notice(draft->plan, "left out %s: %s", names, cause);
    }
}

/* Closes the gaps that omitted events left, in the list and in the bins. */
static void compact(struct draft *draft, event_set *bins, size_t bin_count) {
    struct plan *plan = draft->plan;
    for (size_t i = 0; i < draft->list.count; i++) {
        if (!(draft->kept & EVENT_BIT(i))) continue;
        size_t to = plan->event_count++;
        if (to == i) continue;
        plan->events[to] = plan->events[i];
        for (size_t j = 0; j < bin_count; j++)
            if (bins[j] & EVENT_BIT(i)) bins[j] ^= EVENT_BIT(i) | EVENT_BIT(to);
    }
}

static void announce_layout(struct plan *plan, size_t bin_count) {
    const struct machine *machine = &plan->machine;
    if (bin_count > 1)
        add_notice(plan,
                   "the events need more counters than are free, so they take turns in %zu groups "
                   "and their counts are estimates",
                   bin_count);
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct resolved_event *event = &plan->events[i];
        if (event->from_recipe) plan->recipe = recipe_for(machine)->name;
        int core = event->terms[0].core;
        if (machine_is_hybrid(machine) && core != SOFTWARE &&
            core == event->terms[event->term_count - 1].core)
            add_notice(plan, "%s counts only while a task runs on a %s core", event->name,
                       machine->cores[core].pmu);
        if (event->terms[0].attr.type == PERF_TYPE_RAW && recipe_cores_are_mixed_up(machine))
            add_notice(plan,
                       "this kernel does not tell the CPU's P-cores from its E-cores, so %s may "
                       "count a different event on each",
                       event->name);
    }
}

/* One block for each event: the pointers to its terms' texts, then the texts. */
static bool describe(struct plan *plan, struct error *error) {
    for (size_t i = 0; i < plan->event_count; i++) {
        const struct resolved_event *event = &plan->events[i];
        char **terms = malloc(event->term_count * (sizeof *terms + MAX_TERM_TEXT));
        if (!terms) return error_set(error, ENOMEM, "out of memory");
        for (size_t j = 0; j < event->term_count; j++) {
            terms[j] = (char *)&terms[event->term_count] + j * MAX_TERM_TEXT;
            term_describe(&event->terms[j], &plan->machine, terms[j]);
        }
        plan->descriptions[i] = (struct source_event){
            event->name, event->role, (const char *const *)terms, event->term_count};
    }
    return true;
}

static bool complete(struct draft *draft, const struct resolver *resolver, struct error *error) {
    struct plan *plan = draft->plan;
    plan->events = calloc(draft->list.count, sizeof *plan->events);
    if (!plan->events) return error_set(error, ENOMEM, "out of memory");
    machine_identify(&plan->machine);
    draft->trial = (struct trial){&plan->machine, plan->events, draft->list.count, false};
    if (!resolve_all(draft, resolver, error)) return false;

    event_set bins[MAX_EVENTS];
    size_t bin_count = fit(draft, bins, error);
    if (bin_count == 0 || !check_omissions(draft, error)) return false;
    plan->starts_with_default = draft->list.implied & 1;
    announce_omissions(draft);
    compact(draft, bins, bin_count);
    layout_build(&plan->layout, &plan->machine, plan->events, plan->event_count, bins, bin_count);
    announce_layout(plan, bin_count);
    return describe(plan, error);
}

struct plan *plan_create(const struct request *request,
                         bool (*expand_preset)(const char *, struct preset *, struct error *),
                         struct error *error) {
    struct plan *plan = calloc(1, sizeof *plan);
    struct draft *draft = malloc(sizeof *draft);
    bool made = plan && draft;
    if (made) {
        draft->plan = plan;
        plan->domain = request->domain;
        struct resolver resolver = {&plan->machine, request->domain, expand_preset};
        draft->breakdown = request->breakdown;
        made = event_list_for_hardware(&draft->list, request, error) &&
               complete(draft, &resolver, error);
    } else {
        error_set(error, ENOMEM, "out of memory");
    }
    free(draft);
    if (made) return plan;
    plan_destroy(plan);
    return NULL;
}

void plan_destroy(struct plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->event_count; i++) free((void *)plan->descriptions[i].terms);
    free(plan->events);
    free(plan->notices);
    free(plan);
}

void plan_introduce(const struct plan *plan, struct source *source) {
    source->recipe = plan->recipe;
    source->events = plan->descriptions;
    source->event_count = plan->event_count;
    for (size_t i = 0; i < plan->event_count; i++)
        if (plan->events[i].terms[0].core != SOFTWARE) source->pmu_events |= EVENT_BIT(i);
    for (size_t i = 0; i < plan->notice_count; i++) source_notice(source, "%s", plan->notices[i]);
}
