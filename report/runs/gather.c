#include "report/runs/gather.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/ranks.h"

static int compare_texts(const char *a, const char *b) {
    return strverscmp(a ? a : "", b ? b : "");
}

/* A rank may land on another host in the next repeat. Without ranks, each host is a branch. */
static int compare_branches(const struct run *a, const struct run *b) {
    if (a->rank != b->rank) return a->rank < b->rank ? -1 : 1;
    return a->rank == NOT_MEASURED ? compare_texts(a->host, b->host) : 0;
}

static int compare_saved(const void *left, const void *right) {
    const struct saved *a = left, *b = right;
    int order = compare_branches(a->run, b->run);
    if (order) return order;
    if (a->run->started_unix_ns != b->run->started_unix_ns)
        return a->run->started_unix_ns < b->run->started_unix_ns ? -1 : 1;
    return compare_texts(a->name, b->name);
}

static bool same_events(const struct run *a, const struct run *b) {
    if (a->event_count != b->event_count) return false;
    for (size_t i = 0; i < a->event_count; i++)
        if (strcmp(a->events[i].name, b->events[i].name) != 0) return false;
    return true;
}

/* These two give the reason that the runs can't be combined, or NULL. */
static const char *clash(const struct run *a, const struct run *b) {
    if (compare_texts(a->source, b->source)) return "their sources differ";
    if (compare_texts(a->sim_model, b->sim_model)) return "their cache models differ";
    if (compare_texts(a->sim_engine, b->sim_engine)) return "their simulator engines differ";
    if (a->sim_revision != b->sim_revision) return "their simulators' revisions differ";
    if (a->fast != b->fast) return "only one of them was made with --fast";
    if (a->windowed != b->windowed) return "only one of them was counted from start to end";
    if (!same_events(a, b)) return "their events differ";
    if (compare_texts(a->domain, b->domain)) return "their domains differ";
    if (compare_texts(a->geometry, b->geometry)) return "their simulated caches differ";
    if (a->scope != b->scope) return "their scopes differ";
    if ((a->rank == NOT_MEASURED) != (b->rank == NOT_MEASURED))
        return "only one of them has a rank";
    return NULL;
}

static const char *clash_of_repeats(const struct run *a, const struct run *b) {
    if (a->command->size != b->command->size ||
        memcmp(a->command->text, b->command->text, a->command->size) != 0)
        return "their commands differ";
    if (compare_texts(a->recipe, b->recipe)) return "their recipes differ";
    bool same = a->started_unix_ns && a->started_unix_ns == b->started_unix_ns &&
                a->elapsed_ns == b->elapsed_ns;
    return same ? "they are the same run" : NULL;
}

static bool check_neighbours(const struct saved *a, const struct saved *b, struct error *error) {
    const char *fault = clash(a->run, b->run);
    if (!fault && compare_branches(a->run, b->run) == 0) fault = clash_of_repeats(a->run, b->run);
    if (!fault) return true;
    error_set(error, EINVAL, "cannot combine %.200s and %.200s: %s", a->name, b->name, fault);
    return error_remedy(error, "--load takes repeats of one command or the ranks of one job; "
                               "--compare OLD NEW shows what changed");
}

static size_t branch_length(const struct saved *saved, size_t count) {
    size_t length = 1;
    while (length < count && compare_branches(saved[0].run, saved[length].run) == 0) length++;
    return length;
}

bool gather(struct saved *saved, size_t count, struct gathered *gathered, struct error *error) {
    qsort(saved, count, sizeof *saved, compare_saved);
    for (size_t i = 1; i < count; i++)
        if (!check_neighbours(&saved[i - 1], &saved[i], error)) return false;

    size_t repeats = branch_length(saved, count), branches = count / repeats;
    for (size_t i = repeats; i < count; i += repeats) {
        size_t length = branch_length(saved + i, count - i);
        if (length == repeats) continue;
        error_set(error, EINVAL,
                  "the rank or host of %.200s has %zu of the files, and that of %.200s has %zu",
                  saved[0].name, repeats, saved[i].name, length);
        return error_remedy(error, "load the same number of repeats for each");
    }

    *gathered =
        (struct gathered){xcalloc(repeats, sizeof *gathered->repeats), repeats, branches > 1};
    struct run **ranks = xcalloc(branches, sizeof *ranks);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t branch = 0; branch < branches; branch++)
            ranks[branch] = saved[branch * repeats + repeat].run;
        gathered->repeats[repeat] = gathered->merged ? ranks_merge(ranks, branches) : ranks[0];
    }
    free(ranks);
    return true;
}

void gather_destroy(struct gathered *gathered) {
    for (size_t i = 0; gathered->merged && i < gathered->count; i++)
        run_destroy(gathered->repeats[i]);
    free(gathered->repeats);
}
