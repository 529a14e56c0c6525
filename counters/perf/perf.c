#include "counters/perf/perf.h"

#include <errno.h>
#include <stdlib.h>

#include "counters/events/event_names.h"
#include "counters/groups/cpu_watch.h"
#include "counters/groups/groups.h"
#include "counters/perf/sampler.h"
#include "counters/plan/plan.h"
#include "counters/plan/trial.h"

struct perf_source {
    struct source source;
    struct plan *plan;
    struct sampler *sampler;
    const char *sampled_role;
    size_t sampled[MAX_CORE_TYPES]; /* members: one for each type of core */
    unsigned precise_ip[MAX_CORE_TYPES];
    size_t sampled_count;
};

struct perf_counter {
    struct counter counter;
    struct groups *groups;
    struct raw_counts *counts;
    struct cpu_watch watch;
    struct ring *rings[MAX_CORE_TYPES];
};

static void perf_release(struct counter *base) {
    struct perf_counter *counter = (struct perf_counter *)base;
    for (size_t i = 0; i < MAX_CORE_TYPES; i++)
        if (counter->rings[i]) ring_destroy(counter->rings[i]);
    groups_close(counter->groups);
    cpu_watch_close(&counter->watch);
    raw_counts_destroy(counter->counts);
    free(counter);
}

static void prepare_sampling(void *context, size_t member, struct perf_event_attr *attr) {
    struct perf_source *perf = context;
    for (size_t i = 0; i < perf->sampled_count; i++) {
        if (perf->sampled[i] != member) continue;
        attr->precise_ip = perf->precise_ip[i];
        sampler_prepare(perf->sampler, attr, perf->sampled_role);
    }
}

static bool start(struct perf_source *perf, struct perf_counter *counter,
                  const struct target *target, struct error *error) {
    bool sampling = perf->sampler && target->sink && target->kind == TARGET_TASK;
    struct groups_options options = {.prepare = sampling ? prepare_sampling : NULL,
                                     .context = perf};
    counter->counts = raw_counts_create(&perf->plan->layout);
    if (!counter->counts) return error_set(error, ENOMEM, "out of memory");
    counter->groups = groups_open(&perf->plan->layout, target, &options, error);
    if (!counter->groups || !cpu_watch_open(&counter->watch, target, error)) return false;
    for (size_t i = 0; sampling && i < perf->sampled_count; i++) {
        int fd = groups_fd(counter->groups, perf->sampled[i]);
        if (fd < 0) continue;
        counter->rings[i] = ring_create(perf->sampler, fd, target->sink);
        if (!counter->rings[i]) return error_set(error, ENOMEM, "out of memory");
    }
    return true;
}

static struct counter *perf_attach(struct source *source, const struct target *target,
                                   struct error *error) {
    struct perf_counter *counter = calloc(1, sizeof *counter);
    if (!counter) {
        error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    counter->counter.source = source;
    if (start((struct perf_source *)source, counter, target, error)) return &counter->counter;
    perf_release(&counter->counter);
    return NULL;
}

static void perf_read(struct counter *base, struct reading *readings) {
    struct perf_counter *counter = (struct perf_counter *)base;
    groups_read(counter->groups, counter->counts);
    const struct perf_source *perf = (struct perf_source *)base->source;
    for (size_t i = 0; i < perf->sampled_count; i++) {
        if (!counter->rings[i]) continue;
        ring_drain(counter->rings[i]);
        if (ring_throttled(counter->rings[i]))
            raw_counts_mark_partial(counter->counts, "the kernel throttled sampling");
    }
    cpu_watch_check(&counter->watch, counter->counts);
    raw_counts_read(counter->counts, readings);
}

static void perf_drain(struct counter *base) {
    struct perf_counter *counter = (struct perf_counter *)base;
    for (size_t i = 0; i < MAX_CORE_TYPES; i++)
        if (counter->rings[i]) ring_drain(counter->rings[i]);
}

static void perf_drain_all(struct source *source) {
    struct perf_source *perf = (struct perf_source *)source;
    if (perf->sampler) sampler_drain(perf->sampler);
}

static void perf_destroy(struct source *source) {
    struct perf_source *perf = (struct perf_source *)source;
    if (perf->sampler) sampler_destroy(perf->sampler);
    plan_destroy(perf->plan);
    free(perf);
}

static const struct source_ops perf_ops = {
    .attach = perf_attach,
    .read = perf_read,
    .release = perf_release,
    .drain = perf_drain,
    .drain_all = perf_drain_all,
    .destroy = perf_destroy,
};

/* The kernel samples a single perf event, so a sum won't do. */
static size_t choose_sampled(const struct plan *plan) {
    for (size_t i = 0; plan->starts_with_default && i < plan->event_count; i++) {
        const struct resolved_event *event = &plan->events[i];
        if (event->from_recipe && role_is_cache_miss(event->role) && !event_is_sum(event)) return i;
    }
    return 0;
}

/* Without precise_ip, a sample names an instruction some way after the one that missed. Which
 * levels work depends on the core, the event and the rest of its group, so each is tried in turn.
 * Only Intel has them: AMD's driver would hand the event to IBS, which counts something else. */
static void find_precision(struct perf_source *perf) {
    enum { MOST_PRECISE = 3 };
    const struct layout *layout = &perf->plan->layout;
    struct groups_options options = {
        .pinned = !layout->multiplexed, .prepare = prepare_sampling, .context = perf};
    if (layout->machine->cpu.id.vendor != VENDOR_INTEL) return;
    for (size_t i = 0; i < perf->sampled_count; i++) {
        if (layout->members[perf->sampled[i]]->core == SOFTWARE) continue;
        perf->precise_ip[i] = MOST_PRECISE;
        while (perf->precise_ip[i] > 0 && !trial_of_layout(layout, &options)) perf->precise_ip[i]--;
    }
}

static bool set_up_sampling(struct perf_source *perf, struct error *error) {
    const struct plan *plan = perf->plan;
    size_t index = choose_sampled(plan);
    const struct resolved_event *event = &plan->events[index];
    if (event_is_sum(event)) {
        error_set(error, EINVAL, "cannot sample '%s': on this CPU it is a sum of several events",
                  event->name);
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "put a single event first; papitree --list shows their parts");
    }
    for (size_t i = 0; i < event->term_count && i < MAX_CORE_TYPES; i++)
        perf->sampled[perf->sampled_count++] = plan->layout.member_of[index][i];
    perf->sampled_role = event->role;
    perf->sampler = sampler_create(error);
    if (!perf->sampler) return false;
    find_precision(perf);
    perf->source.sampled_event = event->name;
    perf->source.sample_fd = sampler_fd(perf->sampler);
    return true;
}

struct source *perf_source_create(struct plan *plan, unsigned needs, struct error *error) {
    struct perf_source *perf = calloc(1, sizeof *perf);
    if (!perf) {
        error_set(error, ENOMEM, "out of memory");
        return NULL;
    }
    perf->plan = plan;
    perf->source = (struct source){
        .ops = &perf_ops, .name = "perf", .abilities = PERF_ABILITIES, .sample_fd = -1};
    /* Groups are pinned on a hybrid CPU. One that loses its counters reads as end-of-file, but only
     * until its task exits: the kernel then clears the error, and returns the short count. */
    if (machine_is_hybrid(&plan->machine)) perf->source.abilities &= ~CAN_READ_DEAD;
    if ((needs & CAN_SAMPLE) && !set_up_sampling(perf, error)) {
        free(perf);
        return NULL;
    }
    plan_introduce(plan, &perf->source);
    return &perf->source;
}

struct source *perf_probe(const struct request *request, struct error *error) {
    struct plan *plan = plan_create(request, NULL, error);
    struct source *source = plan ? perf_source_create(plan, request->needs, error) : NULL;
    if (!source) plan_destroy(plan);
    return source;
}
