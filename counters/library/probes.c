#include "counters/library/probes.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TREE_ATTEMPTS = 20 };

struct threads {
    pid_t *tids; /* ascending */
    size_t count;
};

static bool attach(struct probes *probes, struct target target, struct error *error) {
    struct source *source = probes->source;
    struct probe *items = reallocarray(probes->items, probes->count + 1, sizeof *items);
    if (items) probes->items = items;
    struct reading *first = items ? calloc(2 * source->event_count, sizeof *first) : NULL;
    if (!first) return error_set(error, ENOMEM, "out of memory");

    struct counter *counter = source->ops->attach(source, &target, error);
    if (!counter) {
        free(first);
        return false;
    }
    items[probes->count++] = (struct probe){counter, first, first + source->event_count};
    return true;
}

static bool give_up(struct probes *probes) {
    probes_release(probes);
    return false;
}

bool probes_attach_thread(struct probes *probes, struct error *error) {
    struct target target = {.kind = TARGET_TASK, .tid = gettid(), .cpu = ANY_CPU};
    return attach(probes, target, error) || give_up(probes);
}

bool probes_attach_cpus(struct probes *probes, const int *cpus, size_t count, struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (!attach(probes, (struct target){.kind = TARGET_CPU, .cpu = cpus[i]}, error))
            return give_up(probes);
    return true;
}

static int compare_tids(const void *a, const void *b) {
    return *(const pid_t *)a - *(const pid_t *)b;
}

static bool has_thread(const struct threads *threads, pid_t tid) {
    return threads->count && bsearch(&tid, threads->tids, threads->count, sizeof tid, compare_tids);
}

static int is_thread(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* The tids in another namespace's /proc would name the wrong threads. */
static bool check_own_proc(struct error *error) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/task/%d", gettid());
    return access(path, F_OK) == 0 ||
           error_set(error, ESRCH, "cannot list this process's threads: %s",
                     "/proc is not mounted, or belongs to another pid namespace");
}

/* Replaces the list. The kernel may skip a thread if another dies meanwhile; the next list then
 * shows it as a newcomer. */
static bool list_threads(struct threads *threads, struct error *error) {
    struct dirent **entries;
    int count = scandir("/proc/self/task", &entries, is_thread, NULL);
    if (count < 0)
        return error_set(error, errno, "cannot list this process's threads in /proc: %m");
    free(threads->tids);
    *threads = (struct threads){calloc((size_t)count + 1, sizeof(pid_t)), 0};
    for (int i = 0; i < count; i++) {
        if (threads->tids) threads->tids[threads->count++] = atoi(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (!threads->tids) return error_set(error, ENOMEM, "out of memory");
    qsort(threads->tids, threads->count, sizeof(pid_t), compare_tids);
    return true;
}

/* A thread that makes another while its group is half open can swap contexts with it, and the
 * kernel then refuses the rest of the group with EINVAL. */
static bool attach_running(struct probes *probes, pid_t tid, struct error *error) {
    struct target target = {.kind = TARGET_SUBTREE, .tid = tid, .cpu = ANY_CPU};
    for (int attempt = 0; attempt < TREE_ATTEMPTS; attempt++) {
        if (attach(probes, target, error) || error->code == ESRCH) return true;
        if (error->code != EINVAL) break;
    }
    return false;
}

static bool attach_threads(struct probes *probes, const struct threads *threads,
                           struct error *error) {
    for (size_t i = 0; i < threads->count; i++)
        if (!attach_running(probes, threads->tids[i], error)) return false;
    return true;
}

static bool has_newcomer(const struct threads *before, const struct threads *after) {
    for (size_t i = 0; i < after->count; i++)
        if (!has_thread(before, after->tids[i])) return true;
    return false;
}

/* A thread that is born meanwhile may or may not have inherited a counter, so giving it one could
 * count it twice and leaving it could miss it. The only safe course is to begin again. */
bool probes_attach_tree(struct probes *probes, struct error *error) {
    if (!check_own_proc(error)) return false;
    struct threads before = {0}, after = {0};
    bool attached = true, settled = false;
    for (int attempt = 0; attached && !settled && attempt < TREE_ATTEMPTS; attempt++) {
        probes_release(probes);
        attached = list_threads(&before, error) && attach_threads(probes, &before, error) &&
                   list_threads(&after, error);
        settled = attached && !has_newcomer(&before, &after);
    }
    free(before.tids);
    free(after.tids);
    if (!settled) probes->gap = "threads kept being born while the meter started";
    return attached || give_up(probes);
}

void probes_zero(struct probes *probes) {
    for (struct probe *probe = probes->items; probe < probes->items + probes->count; probe++) {
        probes->source->ops->read(probe->counter, probe->first);
        memcpy(probe->latest, probe->first, probes->source->event_count * sizeof *probe->first);
    }
}

void probes_read(struct probes *probes, struct count *totals, struct count *interval) {
    size_t event_count = probes->source->event_count;
    struct count gap = {.state = probes->gap ? COUNT_NOT_COUNTED : COUNT_EMPTY,
                        .reason = probes->gap};
    for (size_t i = 0; i < event_count; i++) totals[i] = interval[i] = gap;
    for (struct probe *probe = probes->items; probe < probes->items + probes->count; probe++) {
        struct reading now[MAX_EVENTS];
        probes->source->ops->read(probe->counter, now);
        for (size_t i = 0; i < event_count; i++) {
            count_add(&totals[i], reading_since(&now[i], &probe->first[i]));
            count_add(&interval[i], reading_since(&now[i], &probe->latest[i]));
            probe->latest[i] = now[i];
        }
    }
}

void probes_release(struct probes *probes) {
    for (size_t i = 0; i < probes->count; i++) {
        probes->source->ops->release(probes->items[i].counter);
        free(probes->items[i].first);
    }
    free(probes->items);
    probes->items = NULL;
    probes->count = 0;
    probes->gap = NULL;
}
