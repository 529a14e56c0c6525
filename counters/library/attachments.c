#include "counters/library/attachments.h"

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

static bool attach(struct attachments *set, struct target target, struct error *error) {
    struct source *source = set->source;
    struct attachment *items = reallocarray(set->items, set->count + 1, sizeof *items);
    if (items) set->items = items;
    struct reading *first = items ? calloc(2 * source->event_count, sizeof *first) : NULL;
    if (!first) return error_set(error, ENOMEM, "out of memory");

    struct counter *counter = source->ops->attach(source, &target, error);
    if (!counter) {
        free(first);
        return false;
    }
    items[set->count++] = (struct attachment){counter, first, first + source->event_count};
    return true;
}

static bool give_up(struct attachments *set) {
    attachments_release(set);
    return false;
}

bool attachments_for_thread(struct attachments *set, struct error *error) {
    struct target target = {.kind = TARGET_TASK, .tid = gettid(), .cpu = ANY_CPU};
    return attach(set, target, error) || give_up(set);
}

bool attachments_for_cpus(struct attachments *set, const int *cpus, size_t count,
                          struct error *error) {
    for (size_t i = 0; i < count; i++)
        if (!attach(set, (struct target){.kind = TARGET_CPU, .cpu = cpus[i]}, error))
            return give_up(set);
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

/* Replaces the list. readdir of /proc/self/task may skip a thread if another exits meanwhile; the
 * next list then shows it as new. */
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

/* If the thread calls clone while its group is half open, the kernel can swap its perf context with
 * the child's, and then refuses the rest of the group with EINVAL. */
static bool attach_running(struct attachments *set, pid_t tid, struct error *error) {
    struct target target = {.kind = TARGET_SUBTREE, .tid = tid, .cpu = ANY_CPU};
    for (int attempt = 0; attempt < TREE_ATTEMPTS; attempt++) {
        if (attach(set, target, error) || error->code == ESRCH) return true;
        if (error->code != EINVAL) break;
    }
    return false;
}

static bool attach_threads(struct attachments *set, const struct threads *threads,
                           struct error *error) {
    for (size_t i = 0; i < threads->count; i++)
        if (!attach_running(set, threads->tids[i], error)) return false;
    return true;
}

static bool has_new_thread(const struct threads *before, const struct threads *after) {
    for (size_t i = 0; i < after->count; i++)
        if (!has_thread(before, after->tids[i])) return true;
    return false;
}

/* A thread that is born meanwhile may or may not have inherited a counter, so giving it one could
 * count it twice and leaving it could miss it. The only safe course is to begin again. */
bool attachments_for_tree(struct attachments *set, struct error *error) {
    if (!check_own_proc(error)) return false;
    struct threads before = {0}, after = {0};
    bool attached = true, settled = false;
    for (int attempt = 0; attached && !settled && attempt < TREE_ATTEMPTS; attempt++) {
        attachments_release(set);
        attached = list_threads(&before, error) && attach_threads(set, &before, error) &&
                   list_threads(&after, error);
        settled = attached && !has_new_thread(&before, &after);
    }
    free(before.tids);
    free(after.tids);
    if (!settled) set->gap = "threads kept being born while the meter started";
    return attached || give_up(set);
}

void attachments_zero(struct attachments *set) {
    for (struct attachment *item = set->items; item < set->items + set->count; item++) {
        set->source->ops->read(item->counter, item->first);
        memcpy(item->latest, item->first, set->source->event_count * sizeof *item->first);
    }
}

void attachments_read(struct attachments *set, struct count *totals, struct count *interval) {
    size_t event_count = set->source->event_count;
    struct count gap = {.state = set->gap ? COUNT_NOT_COUNTED : COUNT_EMPTY, .reason = set->gap};
    for (size_t i = 0; i < event_count; i++) totals[i] = interval[i] = gap;
    for (struct attachment *item = set->items; item < set->items + set->count; item++) {
        struct reading now[MAX_EVENTS];
        set->source->ops->read(item->counter, now);
        for (size_t i = 0; i < event_count; i++) {
            count_add(&totals[i], reading_since(&now[i], &item->first[i]));
            count_add(&interval[i], reading_since(&now[i], &item->latest[i]));
            item->latest[i] = now[i];
        }
    }
}

void attachments_release(struct attachments *set) {
    for (size_t i = 0; i < set->count; i++) {
        set->source->ops->release(set->items[i].counter);
        free(set->items[i].first);
    }
    free(set->items);
    set->items = NULL;
    set->count = 0;
    set->gap = NULL;
}
