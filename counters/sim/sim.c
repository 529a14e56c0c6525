#include "counters/sim/sim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/patterns.h"
#include "counters/sim/engine.h"
#include "counters/sim/events.h"
#include "counters/sim/geometry.h"
#include "counters/sim/obstacles.h"
#include "counters/sim/only.h"
#include "counters/sim/valgrind/valgrind.h"

/* Tasks have no way to wake us. Under Valgrind a ring fills in no less than this, and under the
 * translator a task whose ring is full waits. */
enum { DRAIN_PERIOD_NS = 10 * 1000 * 1000 };

/* The default is the first that works. */
static const struct engine_kind {
    const char *name;
    engine_open *open; /* NULL if it is not built */
    bool full;         /* it has all the options that find_translator_option knows */
} engines[] = {
#ifdef HAVE_TRANSLATOR
    {"translator", translator_engine_open, true},
#else
    {"translator", NULL, true},
#endif
    {"valgrind", valgrind_engine_open, false},
};

/* The default is the first. */
static const char *const model_names[] = {[MODEL_CPU] = "cpu", [MODEL_LRU] = "lru"};

struct sim {
    struct source source;
    struct sim_settings settings;
    struct sim_events events;
    struct sim_only only;
    char geometry[GEOMETRY_TEXT_SIZE];
    struct engine *engine;
};

static struct engine *engine_of(const struct source *source) {
    return ((const struct sim *)source)->engine;
}

static struct counter *sim_attach(struct source *source, const struct target *target,
                                  struct error *error) {
    if (target->kind != TARGET_TASK) {
        error_set(error, 0, "not simulated");
        return NULL;
    }
    struct engine *engine = engine_of(source);
    struct engine_counter *counter = engine->ops->attach(engine, target, error);
    if (!counter) return NULL;
    counter->counter.source = source;
    return &counter->counter;
}

static void sim_read(struct counter *counter, struct reading *readings) {
    const struct sim *sim = (const struct sim *)counter->source;
    uint64_t counts[SIM_COUNTS] = {0};
    struct reading reading = {0};
    reading.state =
        sim->engine->ops->read((struct engine_counter *)counter, counts, &reading.reason);
    for (size_t i = 0; i < sim->events.count; i++) {
        readings[i] = reading;
        readings[i].value = counts[sim->events.counts[i]];
        if (sim->settings.fast && sim->engine->ops->estimate)
            readings[i].estimate =
                sim->engine->ops->estimate((struct engine_counter *)counter, sim->events.counts[i]);
    }
}

static void sim_release(struct counter *counter) {
    engine_of(counter->source)->ops->release((struct engine_counter *)counter);
}

static const char *find_obstacle(struct sim *sim, const struct image *image) {
    const struct credentials *ours = &sim->settings.credentials;
    struct credentials theirs;
    const char *obstacle = obstacles_find(image, ours, &theirs);
    if (obstacle) return obstacle;
    return sim->engine->ops->admit ? sim->engine->ops->admit(sim->engine, &theirs)
                                   : obstacles_to_sharing(ours, &theirs);
}

static void sim_plan_exec(struct source *source, const struct image *image,
                          struct exec_plan *plan) {
    struct sim *sim = (struct sim *)source;
    *plan = (struct exec_plan){.action = EXEC_UNCOUNTED};
    if (!sim_only_allows(&sim->only, image, source))
        plan->reason = "it does not match --sim-only";
    else if ((plan->reason = find_obstacle(sim, image)))
        plan->unexpected = true;
    else
        sim->engine->ops->plan_exec(sim->engine, image, plan);
}

static void sim_drain(struct counter *counter) {
    engine_of(counter->source)->ops->drain((struct engine_counter *)counter);
}

static void sim_drain_all(struct source *source) {
    uint64_t ticks;
    if (read(source->sample_fd, &ticks, sizeof ticks) < 0 && errno != EAGAIN) return;
    engine_of(source)->ops->drain_all(engine_of(source));
}

static void sim_set_idle(struct source *source, bool idle) {
    engine_of(source)->ops->set_idle(engine_of(source), idle);
}

static void sim_finish(struct source *source) {
    struct engine *engine = engine_of(source);
    if (engine->ops->finish) engine->ops->finish(engine);
}

static void sim_destroy(struct source *source) {
    struct sim *sim = (struct sim *)source;
    sim->engine->ops->destroy(sim->engine);
    if (source->sample_fd >= 0) close(source->sample_fd);
    sim_only_clear(&sim->only);
    free(sim);
}

static const struct source_ops sim_ops = {
    .attach = sim_attach,
    .read = sim_read,
    .release = sim_release,
    .plan_exec = sim_plan_exec,
    .drain = sim_drain,
    .drain_all = sim_drain_all,
    .set_idle = sim_set_idle,
    .finish = sim_finish,
    .destroy = sim_destroy,
};

struct translator_option {
    const char *name, *action;
};

/* The first thing asked for that only the translator has. Its name is NULL if there is none. */
static struct translator_option find_translator_option(const struct sim_settings *settings) {
    if (settings->data) return (struct translator_option){"--data", "name the data that misses"};
    if (settings->breakdown)
        return (struct translator_option){"--breakdown and its events",
                                          "estimate where the time goes"};
    if (settings->joins) return (struct translator_option){"-p", "join a running process"};
    if (settings->fast) return (struct translator_option){"--fast", "simulate in windows"};
    return (struct translator_option){0};
}

static bool check_engine(const struct engine_kind *kind, const struct sim_settings *settings,
                         struct error *error) {
    if (!kind->open) {
        error_set(error, EINVAL, "the %s engine is built only on x86-64, with Zydis 4", kind->name);
        error_classify(error, ERROR_BAD_REQUEST);
        return error_remedy(error, "drop --sim-engine");
    }
    struct translator_option option = find_translator_option(settings);
    if (kind->full || !option.name) return true;
    error_set(error, EINVAL, "the %s engine cannot %s (%s)", kind->name, option.action,
              option.name);
    error_classify(error, ERROR_BAD_REQUEST);
    return error_remedy(error, "drop %s, or use --sim-engine=translator on x86-64", option.name);
}

static bool choose_model(enum model_kind *kind, const char *typed, struct error *error) {
    for (size_t i = 0; i < LENGTH(model_names); i++) {
        *kind = (enum model_kind)i;
        if (!typed || word_is(typed, model_names[i])) return true;
    }
    error_set(error, EINVAL, "there is no cache model '%.100s'", typed);
    error_classify(error, ERROR_BAD_REQUEST);
    return error_remedy(error, "choose cpu or lru");
}

static bool configure(struct sim *sim, const struct request *request, struct error *error) {
    struct model_config *model = &sim->settings.model;
    struct geometry geometry = geometry_from_sysfs("/sys/devices/system/cpu/cpu0/cache");
    if (!choose_model(&model->kind, request->sim_model, error) ||
        !sim_events_choose(&sim->events, request, model->kind, error) ||
        (request->sim_cache && !geometry_parse(&geometry, request->sim_cache, error)))
        return false;
    geometry_format(&geometry, sim->geometry);
    for (int i = 0; i < SIM_LEVELS; i++) model->levels[i] = geometry.levels[i];
    model->vectors = vectors_of_this_cpu();
    model->explain = sim->settings.data = request->needs & CAN_NAME_DATA;
    model->breakdown = sim->settings.breakdown = sim->events.breakdown;
    model->traces_reuse = sim->settings.working_set = request->working_set;
    sim->settings.fast = request->fast;
    sim->settings.joins = request->needs & CAN_JOIN_RUNNING;
    sim->settings.windowed = request->windowed;

    credentials_read(getpid(), &sim->settings.credentials);

    const struct sim_events *events = &sim->events;
    sim->settings.sampled_count =
        events->sampled ? (int)events->counts[events->sampled - events->events] : SIM_NOT_SAMPLING;
    sim->source.sampled_event = events->sampled ? events->sampled->name : NULL;
    sim->source.event_count = events->count;
    sim->source.sim_model = model_names[model->kind];
    return true;
}

static bool start_drain_timer(struct source *source, struct error *error) {
    const struct itimerspec period = {{0, DRAIN_PERIOD_NS}, {0, DRAIN_PERIOD_NS}};
    source->sample_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (source->sample_fd >= 0 && timerfd_settime(source->sample_fd, 0, &period, NULL) == 0)
        return true;
    return error_set(error, errno, "cannot make a timer: %s", strerror(errno));
}

static struct source *try_engine(const struct engine_kind *kind, const struct request *request,
                                 struct error *error) {
    struct sim *sim = xcalloc(1, sizeof *sim);
    sim->source = (struct source){.ops = &sim_ops,
                                  .name = "sim",
                                  .geometry = sim->geometry,
                                  .sim_engine = kind->name,
                                  .simulated = true,
                                  .abilities = SIM_ABILITIES,
                                  .events = sim->events.events};
    if (configure(sim, request, error) && check_engine(kind, &sim->settings, error))
        sim->engine = kind->open(&sim->source, &sim->settings, error);
    if (!sim->engine) {
        free(sim);
        return NULL;
    }
    sim->source.hooks = sim->engine->hooks;
    if (sim->engine->ops->set_idle) sim->source.abilities |= CAN_IDLE;
    sim->source.sample_fd = -1;
    if (!source_try_program(&sim->source, error) ||
        (sim->settings.sampled_count != SIM_NOT_SAMPLING &&
         !start_drain_timer(&sim->source, error))) {
        source_destroy(&sim->source);
        return NULL;
    }
    sim_only_init(&sim->only, request);
    return &sim->source;
}

static struct source *try_named_engine(const struct request *request, struct error *error) {
    for (const struct engine_kind *kind = engines; kind < engines + LENGTH(engines); kind++)
        if (word_is(request->sim_engine, kind->name)) return try_engine(kind, request, error);
    error_set(error, EINVAL, "there is no simulator engine '%.100s'", request->sim_engine);
    error_classify(error, ERROR_BAD_REQUEST);
    error_remedy(error, "choose translator or valgrind");
    return NULL;
}

/* Where both engines fail, the translator's cause is the one given, and Valgrind's follows it. */
struct source *sim_probe(const struct request *request, struct error *error) {
    const struct engine_kind *translator = &engines[0], *valgrind = &engines[1];
    if ((request->needs & CAN_JOIN_RUNNING) &&
        !(request->source && word_is(request->source, "sim"))) {
        error_set(error, EINVAL, "the simulator enters a running process (-p) only if it is named");
        error_classify(error, ERROR_BAD_REQUEST);
        error_remedy(error, "add --source=sim");
        return NULL;
    }
    if (request->sim_engine) return try_named_engine(request, error);
    if (!translator->open) return try_engine(valgrind, request, error);
    struct source *source = try_engine(translator, request, error);
    if (source || error_is_users(error) || error->kind == ERROR_CANNOT_TRACE) return source;

    struct error first = *error, second;
    source = try_engine(valgrind, request, &second);
    if (source)
        source_notice(source, "%s; the Valgrind engine is used instead, which is slower",
                      first.cause);
    else
        error_remedy(error, "%s%snor can Valgrind be used: %s", first.remedy,
                     *first.remedy ? "; " : "", second.cause);
    return source;
}
