/* libpapitree's functions that open, start, read, stop and close a meter. */
#include "counters/library/meter.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/cpu_list.h"
#include "counters/perf/perf.h"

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
