#include "counters/papi/papi.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "counters/events/natives.h"
#include "counters/groups/cpu_watch.h"
#include "counters/groups/groups.h"
#include "counters/obstacles.h"
#include "counters/papi/on_demand.h"
#include "counters/plan/plan.h"

/* PAPI keeps a record of every tid that it has seen, and searches them all at each attach. */
enum { SLOW_ATTACH_COUNT = 10000 };

/* More than a PMU has counters and a run has software events, together. */
enum { MAX_SET_SIZE = 2 * MAX_EVENTS };

/* Stopped sets that wait for the next task. Each keeps its descriptors open. */
enum { MAX_SPARE_SETS = 8 };

struct papi_source {
    struct source source;
    struct plan *plan;
    int component;
    int codes[MAX_SET_SIZE]; /* for each member of the layout, on any CPU */
    size_t attach_count, live_count;
    int spares[MAX_SPARE_SETS];
    size_t spare_count;
};

struct papi_counter {
    struct counter counter;
    int set;
    bool movable; /* the set could count any other task */
    struct raw_counts *counts;
    struct cpu_watch watch;
};

static bool encodes_as(const char *name, const struct term *term, enum domain domain) {
    struct perf_event_attr attr;
    struct error error;
    return native_encode(name, domain, &attr, &error) && attr.type == term->attr.type &&
           attr.config == term->attr.config && attr.config1 == term->attr.config1;
}

/* PAPI takes events only by name. A recipe's name is used only if it means the same code to this
 * libpfm4; the domain is spelled out, as a set's own would override the event's. */
static int find_code(const struct papi_source *papi, const struct term *term, int cpu, int *code) {
    enum { CPU_ROOM = sizeof ":cpu=2147483647" };
    char name[2 * MAX_EVENT_NAME];
    int length = term->pfm_name ? snprintf(name, sizeof name, "perf::%s", term->pfm_name)
                                : snprintf(name, sizeof name, "%s", term->name);
    bool by_code = term->attr.type == PERF_TYPE_RAW &&
                   (event_is_raw(name) || !encodes_as(name, term, papi->plan->domain));
    if (by_code)
        length = snprintf(name, sizeof name, "perf_raw::r%" PRIx64, (uint64_t)term->attr.config);
    if (!strstr(name, ":u="))
        length += snprintf(name + length, sizeof name - length, ":u=%d", !term->attr.exclude_user);
    if (!strstr(name, ":k="))
        snprintf(name + length, sizeof name - length, ":k=%d", !term->attr.exclude_kernel);
    /* Unlike libpfm4, PAPI minds the letter case of masks. */
    if (!by_code && !term->pfm_name && !native_spell(name, sizeof name - CPU_ROOM))
        return PAPI_ENOEVNT;
    if (cpu != ANY_CPU) snprintf(name + strlen(name), CPU_ROOM, ":cpu=%d", cpu);
    return libpapi.PAPI_event_name_to_code(name, code);
}

/* PAPI_GRN_SYS must precede PAPI_CPU_ATTACH, and PAPI_INHERIT the events. In any other order PAPI
 * reports success and counts something else. */
static int set_target(const struct papi_source *papi, int set, const struct target *target) {
    int result = libpapi.PAPI_assign_eventset_component(set, papi->component);
    if (result == PAPI_OK && target->kind == TARGET_CPU) {
        result = libpapi.PAPI_set_opt(
            PAPI_GRANUL,
            &(PAPI_option_t){.granularity = {.eventset = set, .granularity = PAPI_GRN_SYS}});
        PAPI_option_t cpu = {.cpu = {.eventset = set, .cpu_num = (unsigned)target->cpu}};
        return result == PAPI_OK ? libpapi.PAPI_set_opt(PAPI_CPU_ATTACH, &cpu) : result;
    }
    if (result == PAPI_OK && target->kind == TARGET_SUBTREE) {
        PAPI_option_t inherit = {.inherit = {.eventset = set, .inherit = PAPI_INHERIT_ALL}};
        result = libpapi.PAPI_set_opt(PAPI_INHERIT, &inherit);
    }
    return result == PAPI_OK ? libpapi.PAPI_attach(set, (unsigned long)target->tid) : result;
}

static int start(const struct papi_source *papi, int *set, const struct target *target) {
    const struct layout *layout = &papi->plan->layout;
    int result = libpapi.PAPI_create_eventset(set);
    if (result == PAPI_OK) result = set_target(papi, *set, target);
    for (size_t i = 0; result == PAPI_OK && i < layout->member_count; i++) {
        int code = papi->codes[i];
        if (target->kind != TARGET_CPU && target->cpu != ANY_CPU)
            result = find_code(papi, layout->members[i], target->cpu, &code);
        if (result == PAPI_OK) result = libpapi.PAPI_add_event(*set, code);
    }
    return result == PAPI_OK ? libpapi.PAPI_start(*set) : result;
}

/* PAPI pins its groups. Once one has lost its counters these calls fail, until its task exits. */
static void destroy_set(int set) {
    if (set == PAPI_NULL) return;
    libpapi.PAPI_stop(set, NULL);
    libpapi.PAPI_cleanup_eventset(set);
    libpapi.PAPI_destroy_eventset(&set);
}

/* Moves a stopped set to another task. That is cheaper than a new set, where each PAPI_add_event
 * reopens the events before it. Setting the domain, which the events override, spares PAPI_start
 * from reopening them once more. */
static int restart(int set, pid_t tid) {
    PAPI_option_t domain = {.domain = {.eventset = set, .domain = PAPI_DOM_USER}};
    int result = libpapi.PAPI_attach(set, (unsigned long)tid);
    if (result == PAPI_OK) result = libpapi.PAPI_set_opt(PAPI_DOMAIN, &domain);
    return result == PAPI_OK ? libpapi.PAPI_start(set) : result;
}

/* PAPI's codes hide the kernel's reason (it calls EMFILE "too many events"), so ask the kernel. */
static void explain(const struct papi_source *papi, int result, const struct target *target,
                    struct error *error) {
    struct groups *groups =
        groups_open(&papi->plan->layout, target, &(struct groups_options){0}, error);
    if (groups && result == PAPI_ECNFLCT)
        error_set(error, EBUSY, REASON_LOST);
    else if (groups)
        error_set(error, ENOTSUP, "PAPI failed: %s", libpapi.PAPI_strerror(result));
    groups_close(groups);
}

static struct counter *papi_attach(struct source *source, const struct target *target,
                                   struct error *error) {
    struct papi_source *papi = (struct papi_source *)source;
    if (++papi->attach_count == SLOW_ATTACH_COUNT)
        source_notice(source,
                      "PAPI slows down with each new task, and this run has over %d; "
                      "--source=perf counts the same events at a steady cost",
                      SLOW_ATTACH_COUNT);
    struct cpu_watch watch = {0};
    if (!cpu_watch_open(&watch, target, error)) return NULL;
    bool movable = target->kind == TARGET_TASK && target->cpu == ANY_CPU;
    int set = movable && papi->spare_count > 0 ? papi->spares[--papi->spare_count] : PAPI_NULL;
    int result = set == PAPI_NULL ? start(papi, &set, target) : restart(set, target->tid);
    struct raw_counts *counts = result == PAPI_OK ? raw_counts_create(&papi->plan->layout) : NULL;
    if (!counts) {
        destroy_set(set);
        cpu_watch_close(&watch);
        explain(papi, result == PAPI_OK ? PAPI_ENOMEM : result, target, error);
        return NULL;
    }
    struct papi_counter *counter = xcalloc(1, sizeof *counter);
    *counter = (struct papi_counter){{.source = source}, set, movable, counts, watch};
    papi->live_count++;
    return &counter->counter;
}

static void papi_read(struct counter *base, struct reading *readings) {
    struct papi_counter *counter = (struct papi_counter *)base;
    const struct papi_source *papi = (struct papi_source *)base->source;
    long long values[MAX_SET_SIZE];
    bool read = libpapi.PAPI_read(counter->set, values) == PAPI_OK;
    for (size_t i = 0; i < papi->plan->layout.member_count; i++) {
        if (read)
            raw_counts_record(counter->counts, i, (uint64_t)values[i], 0, 0);
        else
            raw_counts_lose(counter->counts, i, REASON_LOST);
    }
    cpu_watch_check(&counter->watch, counter->counts);
    raw_counts_read(counter->counts, readings);
}

static void papi_release(struct counter *base) {
    struct papi_counter *counter = (struct papi_counter *)base;
    struct papi_source *papi = (struct papi_source *)base->source;
    if (counter->movable && papi->spare_count < MAX_SPARE_SETS &&
        libpapi.PAPI_stop(counter->set, NULL) == PAPI_OK &&
        libpapi.PAPI_detach(counter->set) == PAPI_OK)
        papi->spares[papi->spare_count++] = counter->set;
    else
        destroy_set(counter->set);
    /* PAPI opens events without FD_CLOEXEC, so the next run of -r would inherit any that are left.
     */
    if (--papi->live_count == 0)
        while (papi->spare_count > 0) destroy_set(papi->spares[--papi->spare_count]);
    cpu_watch_close(&counter->watch);
    raw_counts_destroy(counter->counts);
    free(counter);
}

static void papi_destroy(struct source *source) {
    struct papi_source *papi = (struct papi_source *)source;
    plan_destroy(papi->plan);
    free(papi);
}

static bool can_carry_out(const struct plan *plan, struct error *error) {
    if (machine_is_hybrid(&plan->machine))
        return error_set(error, ENOTSUP, "PAPI counts on only one of this CPU's types of core");
    if (plan->layout.multiplexed || plan->layout.member_count > MAX_SET_SIZE)
        return error_set(error, ENOTSUP,
                         "the events need more counters than are free, and PAPI does not tell how "
                         "much of its estimates was observed");
    return machine_has_pmu() ||
           error_set(error, ENOTSUP, "PAPI can't attach to a task without hardware counters");
}

static bool find_codes(struct papi_source *papi, struct error *error) {
    const struct layout *layout = &papi->plan->layout;
    for (size_t i = 0; i < layout->member_count; i++)
        if (find_code(papi, layout->members[i], ANY_CPU, &papi->codes[i]) != PAPI_OK)
            return error_set(error, ENOTSUP, "PAPI does not know the event %s",
                             layout->members[i]->name);
    return true;
}

static bool try_on_own_thread(const struct papi_source *papi, struct error *error) {
    long long values[MAX_SET_SIZE];
    int set = PAPI_NULL;
    int result = start(papi, &set, &(struct target){TARGET_TASK, gettid(), ANY_CPU, NULL});
    if (result == PAPI_OK) result = libpapi.PAPI_read(set, values);
    destroy_set(set);
    return result == PAPI_OK || error_set(error, ENOTSUP, "PAPI cannot count these events: %s",
                                          libpapi.PAPI_strerror(result));
}

struct source *papi_source_create(struct plan *plan, unsigned needs, struct error *error) {
    static const struct source_ops ops = {
        .attach = papi_attach, .read = papi_read, .release = papi_release, .destroy = papi_destroy};
    (void)needs;
    struct papi_source *papi = xcalloc(1, sizeof *papi);
    papi->source =
        (struct source){.ops = &ops, .name = "papi", .abilities = PAPI_ABILITIES, .sample_fd = -1};
    papi->plan = plan;
    papi->component = can_carry_out(plan, error) ? papi_library_start(error) : -1;
    if (papi->component < 0 || !find_codes(papi, error) || !try_on_own_thread(papi, error)) {
        error_remedy(error, "use --source=perf, which counts the same events");
        free(papi);
        return NULL;
    }
    plan_introduce(plan, &papi->source);
    return &papi->source;
}
