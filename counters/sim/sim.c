#include "counters/sim/sim.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <utlist.h>

#include "base/memory.h"
#include "counters/events/event_list.h"
#include "counters/events/event_names.h"
#include "counters/sim/launcher.h"
#include "counters/sim/thread_pointer.h"

/* A ring fills in no less than this, so the tasks need no way to wake us. */
enum { DRAIN_PERIOD_NS = 10 * 1000 * 1000 };

static const struct {
    const char *role;
    int count;
    bool is_miss;
} simulated_events[] = {
    {"instructions", SIM_INSTRUCTIONS, false}, {"l1d-accesses", SIM_ACCESSES, false},
    {"l1d-misses", SIM_MISSES, true},          {"l2-accesses", SIM_MISSES, false},
    {"l2-misses", SIM_MISSES + 1, true},       {"llc-accesses", SIM_MISSES + 1, false},
    {"llc-misses", SIM_MISSES + 2, true},
};

static const struct {
    unsigned trouble;
    const char *notice;
} troubles[] = {
    {SIM_UNKNOWN_INSTRUCTION,
     "a program got SIGILL at an instruction that Valgrind does not know, such as AVX-512: build "
     "it for a plainer CPU, or leave it out with --sim-only or --release"},
    {SIM_TOO_MANY_THREADS, "a program was refused a thread, as the simulator allows 4096 at once: "
                           "leave it out with --sim-only or --release"},
    {SIM_GAVE_UP, "Valgrind could not go on with a program, and ended it: leave it out with "
                  "--sim-only or --release"},
};

struct sim_counter {
    struct counter counter;
    struct seat seat;
    const struct sample_sink *sink;
    pid_t tid;
    bool at_exec; /* the simulator had yet to start when this was attached */
    struct sim_counter *prev, *next;
};

struct sim {
    struct source source;
    struct event_list names;
    struct source_event events[MAX_EVENTS];
    int counts[MAX_EVENTS]; /* which of a task's counts each event is */
    int sampled_level;
    char geometry[GEOMETRY_TEXT_SIZE];
    struct board board;
    struct launcher launcher;
    struct sim_counter *counters;
};

static void *refuse(struct error *error, int code, const char *cause) {
    error_set(error, code, "%s", cause);
    return NULL;
}

static struct counter *sim_attach(struct source *source, const struct target *target,
                                  struct error *error) {
    struct sim *sim = (struct sim *)source;
    uint64_t pointer;
    if (target->kind != TARGET_TASK) return refuse(error, 0, "not simulated");
    if (!thread_pointer_get(target->tid, &pointer)) return refuse(error, errno, "not simulated");
    bool at_exec = pointer == 0 && launcher_is_tool(&sim->launcher, target->tid);
    if (!at_exec && pointer != SIM_MARK) return refuse(error, 0, "not simulated");

    struct seat seat;
    if (!board_lend(&sim->board, &seat))
        return refuse(error, ENOSPC, "the simulator counts no more than 65536 tasks at once");
    if (!thread_pointer_set(target->tid, seat.ticket)) {
        board_take_back(&sim->board, &seat);
        return refuse(error, errno, "not simulated");
    }
    struct sim_counter *counter = xcalloc(1, sizeof *counter);
    *counter = (struct sim_counter){.counter = {source},
                                    .seat = seat,
                                    .sink = target->sink,
                                    .tid = target->tid,
                                    .at_exec = at_exec};
    DL_APPEND(sim->counters, counter);
    return &counter->counter;
}

/* A task is read at a stop, or after its death, only when its image has come to an end. */
static bool is_running(pid_t tid) {
    uint64_t pointer;
    return !thread_pointer_get(tid, &pointer) && kill(tid, 0) == 0;
}

static void sim_read(struct counter *base, struct reading *readings) {
    struct sim_counter *counter = (struct sim_counter *)base;
    struct sim *sim = (struct sim *)base->source;
    unsigned trouble = board_read(&sim->board, &counter->seat);
    for (size_t i = 0; i < LENGTH(troubles); i++)
        if (trouble & troubles[i].trouble) source_notice(&sim->source, "%s", troubles[i].notice);

    struct reading reading = {.state = COUNT_EXACT};
    if (counter->at_exec && !counter->seat.started && !is_running(counter->tid))
        reading =
            (struct reading){.state = COUNT_NOT_COUNTED, .reason = "the simulator had not started"};
    else if (trouble & SIM_GAVE_UP)
        reading = (struct reading){.state = COUNT_PARTIAL, .reason = "Valgrind could not go on"};
    for (size_t i = 0; i < sim->source.event_count; i++) {
        readings[i] = reading;
        readings[i].value = counter->seat.counts[sim->counts[i]];
    }
}

static void sim_release(struct counter *base) {
    struct sim_counter *counter = (struct sim_counter *)base;
    struct sim *sim = (struct sim *)base->source;
    board_take_back(&sim->board, &counter->seat);
    DL_DELETE(sim->counters, counter);
    free(counter);
}

static void sim_plan_exec(struct source *source, const struct image *image,
                          struct exec_plan *plan) {
    launcher_plan(&((struct sim *)source)->launcher, image, plan);
}

static void sim_drain(struct counter *base) {
    struct sim_counter *counter = (struct sim_counter *)base;
    struct sim *sim = (struct sim *)base->source;
    if (counter->sink) board_drain(&sim->board, &counter->seat, counter->sink);
}

static void sim_drain_all(struct source *source) {
    uint64_t ticks;
    if (read(source->sample_fd, &ticks, sizeof ticks) < 0 && errno != EAGAIN) return;
    struct sim_counter *counter;
    DL_FOREACH (((struct sim *)source)->counters, counter) sim_drain(&counter->counter);
}

static void sim_destroy(struct source *source) {
    struct sim *sim = (struct sim *)source;
    if (source->sample_fd >= 0) close(source->sample_fd);
    board_close(&sim->board);
    launcher_clear(&sim->launcher);
    free(sim);
}

static const struct source_ops sim_ops = {
    .attach = sim_attach,
    .read = sim_read,
    .release = sim_release,
    .plan_exec = sim_plan_exec,
    .drain = sim_drain,
    .drain_all = sim_drain_all,
    .destroy = sim_destroy,
};

static bool add_event(struct sim *sim, const char *name, unsigned needs, struct error *error) {
    const char *role = event_role(name);
    for (size_t i = 0; role && i < LENGTH(simulated_events); i++) {
        if (strcmp(role, simulated_events[i].role) != 0) continue;
        size_t at = sim->source.event_count++;
        sim->events[at] = (struct source_event){
            .name = name, .role = role, .terms = &simulated_events[i].role, .term_count = 1};
        sim->counts[at] = simulated_events[i].count;
        if ((needs & CAN_SAMPLE) && simulated_events[i].is_miss && !sim->source.sampled_event) {
            sim->source.sampled_event = name;
            sim->sampled_level = simulated_events[i].count - SIM_MISSES;
        }
        return true;
    }
    error_set(error, 0,
              "cannot simulate the event '%s': the simulator has only instructions, and the "
              "accesses and misses of l1d, l2 and llc",
              name);
    return error_remedy(error, "count other events in a run of their own, with --source=perf");
}

static bool choose_events(struct sim *sim, const struct request *request, struct error *error) {
    if (request->domain != DOMAIN_USER) {
        error_set(error, 0, "the simulator sees only user mode");
        return error_remedy(error, "drop --domain");
    }
    if (!event_list_parse(&sim->names, request->events, error)) return false;
    for (size_t i = 0; i < sim->names.count; i++)
        if (!add_event(sim, sim->names.names[i], request->needs, error)) return false;
    if (sim->source.sampled_event || !(request->needs & CAN_SAMPLE)) return true;
    error_set(error, 0, "the simulator samples only misses");
    return error_remedy(error, "add l1d-misses, l2-misses or llc-misses to -e");
}

static bool start_drain_timer(struct source *source, struct error *error) {
    const struct itimerspec period = {{0, DRAIN_PERIOD_NS}, {0, DRAIN_PERIOD_NS}};
    source->sample_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (source->sample_fd >= 0 && timerfd_settime(source->sample_fd, 0, &period, NULL) == 0)
        return true;
    return error_set(error, errno, "cannot make a timer: %s", strerror(errno));
}

struct source *sim_probe(const struct request *request, struct error *error) {
    struct sim *sim = xcalloc(1, sizeof *sim);
    sim->sampled_level = -1;
    sim->source = (struct source){.ops = &sim_ops,
                                  .name = "sim",
                                  .geometry = sim->geometry,
                                  .sim_engine = "valgrind",
                                  .sim_model = "lru",
                                  .simulated = true,
                                  .abilities = SIM_ABILITIES,
                                  .events = sim->events,
                                  .sample_fd = -1};
    struct geometry geometry = geometry_from_sysfs("/sys/devices/system/cpu/cpu0/cache");
    if (!choose_events(sim, request, error) ||
        (request->sim_cache && !geometry_parse(&geometry, request->sim_cache, error)) ||
        !launcher_find_tool(&sim->launcher, error) || !board_open(&sim->board, error)) {
        free(sim);
        return NULL;
    }
    geometry_format(&geometry, sim->geometry);
    launcher_configure(&sim->launcher, request, &sim->board, &geometry, sim->sampled_level);
    if (!sim->source.sampled_event || start_drain_timer(&sim->source, error)) return &sim->source;
    sim_destroy(&sim->source);
    return NULL;
}
