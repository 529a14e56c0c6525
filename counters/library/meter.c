/* libpapitree's public functions. */
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "base/rates.h"
#include "counters/events/libpfm.h"
#include "counters/library/attachments.h"
#include "counters/perf/perf.h"
#include "include/papitree.h"

struct papitree_meter {
    enum papitree_scope scope;
    int cpu; /* with PAPITREE_SYSTEM: the only one, or ANY_CPU */
    struct source *source;
    struct attachments attachments; /* empty unless it is counting */
    struct count totals[MAX_EVENTS], interval[MAX_EVENTS];
};

/* libpapitree links libpfm4, as a static program can't use dlopen. */
#define LINKED(name) name,

const struct libpfm *libpfm_load(struct error *error) {
    static const struct libpfm functions = {LIBPFM_FUNCTIONS(LINKED)};
    (void)error;
    return &functions;
}

/* Probing is the only step that enters libpfm4, which is not safe for threads. */
static pthread_mutex_t probing = PTHREAD_MUTEX_INITIALIZER;

static const unsigned needs[] = {
    [PAPITREE_THREAD] = 0,
    [PAPITREE_TREE] = CAN_COUNT_SUBTREES,
    [PAPITREE_SYSTEM] = CAN_COUNT_CPUS,
};

static const enum domain domains[] = {
    [PAPITREE_USER] = DOMAIN_USER,
    [PAPITREE_KERNEL] = DOMAIN_KERNEL,
    [PAPITREE_ALL] = DOMAIN_ALL,
};

static void pass_on(struct papitree_error *to, const struct error *from) {
    if (!to) return;
    to->code = from->code;
    snprintf(to->cause, sizeof to->cause, "%s", from->cause);
    snprintf(to->remedy, sizeof to->remedy, "%s", from->remedy);
}

static void forget_counts(papitree_meter *meter) {
    struct count none = {.state = COUNT_NOT_COUNTED, .reason = "the meter has taken no reading"};
    for (size_t i = 0; i < MAX_EVENTS; i++) meter->totals[i] = meter->interval[i] = none;
}

static struct source *open_source(enum papitree_scope scope, const char *events,
                                  enum papitree_domain domain, struct error *error) {
    if ((unsigned)scope > PAPITREE_SYSTEM || (unsigned)domain > PAPITREE_ALL) {
        error_set(error, EINVAL, "no such %s",
                  (unsigned)domain > PAPITREE_ALL ? "domain" : "scope");
        return NULL;
    }
    struct request request = {
        .source = "perf", .events = events, .domain = domains[domain], .needs = needs[scope]};
    pthread_mutex_lock(&probing);
    struct source *source = perf_probe(&request, error);
    pthread_mutex_unlock(&probing);
    return source;
}

papitree_meter *papitree_open(enum papitree_scope scope, const char *events,
                              enum papitree_domain domain, struct papitree_error *error) {
    struct error why = {.code = ENOMEM, .cause = "out of memory"};
    papitree_meter *meter = malloc(sizeof *meter);
    struct source *source = meter ? open_source(scope, events, domain, &why) : NULL;
    if (!source) {
        free(meter);
        pass_on(error, &why);
        return NULL;
    }
    *meter = (papitree_meter){
        .scope = scope, .cpu = ANY_CPU, .source = source, .attachments = {.source = source}};
    forget_counts(meter);
    return meter;
}

static int *online_cpus(size_t *count, struct error *error) {
    int *cpus = cpu_list_read(CPU_LIST_ONLINE, count);
    if (!cpus) error_set(error, errno, "cannot read " CPU_LIST_ONLINE ": %m");
    return cpus;
}

static bool check_online(int cpu, struct error *error) {
    size_t count, at = 0;
    int *cpus = online_cpus(&count, error);
    if (!cpus) return false;
    while (at < count && cpus[at] != cpu) at++;
    free(cpus);
    if (at < count) return true;
    error_set(error, ENODEV, "CPU %d is offline or does not exist", cpu);
    return error_remedy(error, "choose one that " CPU_LIST_ONLINE " lists");
}

papitree_meter *papitree_open_cpu(int cpu, const char *events, enum papitree_domain domain,
                                  struct papitree_error *error) {
    struct error why;
    if (!check_online(cpu, &why)) {
        pass_on(error, &why);
        return NULL;
    }
    papitree_meter *meter = papitree_open(PAPITREE_SYSTEM, events, domain, error);
    if (meter) meter->cpu = cpu;
    return meter;
}

static bool attach(papitree_meter *meter, struct error *error) {
    if (meter->scope == PAPITREE_THREAD) return attachments_for_thread(&meter->attachments, error);
    if (meter->scope == PAPITREE_TREE) return attachments_for_tree(&meter->attachments, error);
    if (meter->cpu != ANY_CPU)
        return check_online(meter->cpu, error) &&
               attachments_for_cpus(&meter->attachments, &meter->cpu, 1, error);
    size_t count;
    int *cpus = online_cpus(&count, error);
    bool attached = cpus && attachments_for_cpus(&meter->attachments, cpus, count, error);
    free(cpus);
    return attached;
}

bool papitree_start(papitree_meter *meter, struct papitree_error *error) {
    struct error why;
    attachments_release(&meter->attachments);
    forget_counts(meter);
    if (!attach(meter, &why)) {
        pass_on(error, &why);
        return false;
    }
    attachments_zero(&meter->attachments);
    return true;
}

void papitree_read(papitree_meter *meter) {
    if (meter->attachments.count)
        attachments_read(&meter->attachments, meter->totals, meter->interval);
}

void papitree_stop(papitree_meter *meter) {
    papitree_read(meter);
    attachments_release(&meter->attachments);
}

void papitree_close(papitree_meter *meter) {
    if (!meter) return;
    attachments_release(&meter->attachments);
    source_destroy(meter->source);
    free(meter);
}

const char *papitree_notice(const papitree_meter *meter, size_t index) {
    return index < meter->source->notice_count ? meter->source->notices[index] : NULL;
}

const char *papitree_recipe(const papitree_meter *meter) {
    return meter->source->recipe;
}

const char *papitree_version(void) {
    return PAPITREE_VERSION;
}

/* ---- A meter's counts, and the rates that follow from them, by name ---- */

enum { NO_EVENT = MAX_EVENTS };

static const enum papitree_state states[] = {
    [COUNT_EMPTY] = PAPITREE_NOT_COUNTED,       [COUNT_EXACT] = PAPITREE_EXACT,
    [COUNT_ESTIMATED] = PAPITREE_ESTIMATED,     [COUNT_PARTIAL] = PAPITREE_PARTIAL,
    [COUNT_NOT_COUNTED] = PAPITREE_NOT_COUNTED,
};

/* By the name that it was asked for, or else by its role. */
static size_t find_event(const struct source *source, const char *name) {
    for (size_t i = 0; i < source->event_count; i++)
        if (strcasecmp(source->events[i].name, name) == 0) return i;
    for (size_t i = 0; i < source->event_count; i++)
        if (source->events[i].role && strcasecmp(source->events[i].role, name) == 0) return i;
    return NO_EVENT;
}

static bool has_rate(const struct source *source, const struct rate *rate) {
    return find_event(source, rate->part) != NO_EVENT &&
           find_event(source, rate->whole) != NO_EVENT;
}

static struct papitree_figure not_counted(const char *reason) {
    return (struct papitree_figure){.value = NAN, .reason = reason, .state = PAPITREE_NOT_COUNTED};
}

static struct papitree_figure from_count(struct count count) {
    if (!count_known(count)) return not_counted(count.reason);
    struct papitree_figure figure = {
        .value = (double)count.value,
        .count = count.value,
        .coverage = count.state == COUNT_ESTIMATED ? count.coverage : 1,
        .state = states[count.state],
    };
    if (count.state != COUNT_PARTIAL) return figure;
    figure.coverage = NAN;
    figure.reason = count.reason;
    return figure;
}

/* A rate takes the less trustworthy of its two counts' states. */
static struct papitree_figure from_rate(const struct rate *rate, struct papitree_figure part,
                                        struct papitree_figure whole) {
    struct papitree_figure figure = part.state > whole.state ? part : whole;
    if (figure.state == PAPITREE_NOT_COUNTED) return figure;
    if (whole.count == 0) return not_counted("the count that it divides by is zero");
    figure.value = rate_value(rate, part.count, whole.count);
    if (figure.state == PAPITREE_ESTIMATED) figure.coverage = fmin(part.coverage, whole.coverage);
    figure.count = 0;
    return figure;
}

static struct papitree_figure figure_of(const struct source *source, const struct count *counts,
                                        const char *name) {
    size_t event = find_event(source, name);
    if (event != NO_EVENT) return from_count(counts[event]);
    for (const struct rate *rate = rates; rate < rates + rate_count; rate++)
        if (strcasecmp(rate->name, name) == 0 && has_rate(source, rate))
            return from_rate(rate, from_count(counts[find_event(source, rate->part)]),
                             from_count(counts[find_event(source, rate->whole)]));
    return not_counted("the meter has no such event or rate");
}

struct papitree_figure papitree_total(const papitree_meter *meter, const char *name) {
    return figure_of(meter->source, meter->totals, name);
}

struct papitree_figure papitree_interval(const papitree_meter *meter, const char *name) {
    return figure_of(meter->source, meter->interval, name);
}

const char *papitree_name(const papitree_meter *meter, size_t index) {
    const struct source *source = meter->source;
    if (index < source->event_count) return source->events[index].name;
    index -= source->event_count;
    for (const struct rate *rate = rates; rate < rates + rate_count; rate++)
        if (has_rate(source, rate) && index-- == 0) return rate->name;
    return NULL;
}
