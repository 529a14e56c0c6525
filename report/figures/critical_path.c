#include "report/figures/critical_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "report/runs/ranks.h"

#define NONE SIZE_MAX

/* Parts of a process's lifetime. With more CPU time than the first it can't have waited, and with
 * less than the second it was idle. */
static const double never_waited = 0.9, idle = 0.01;

/* A pipeline's reader ends once it gets a CPU after its writer has ended. That lag is taken to be
 * at most 2% of its life or, on a busy machine, 100 ms and a quarter of its life. */
static const double usual_lag = 0.02, busy_lag = 0.25, busy_lag_ns = 100e6;

/* How many times a reader's work a stage must have, to be the one that the reader waited for. */
enum { MUCH_MORE_WORK = 2, LONGEST_PIPELINE = 16 };

struct node {
    uint64_t start_ns, end_ns; /* the end is later than its own if the run waited for an orphan */
    double work_ns;            /* of its subtree, as from work_of */
    size_t last_child, earlier_sibling; /* in order of their ends */
    size_t depth;
    bool on_path, alive;
    size_t live_children;
    uint64_t own_ns, since_ns;
    double beside_ns;
};

/* A moment at which a process begins or ends, or at which the path enters or leaves it. */
struct moment {
    uint64_t time_ns;
    enum { PATH_LEAVES, BEGINS, ENDS, PATH_ENTERS } kind;
    size_t id;
};

struct search {
    const struct run *run;
    struct node *nodes; /* one more than the processes: the last is the parent of the roots */
    struct moment *moments;
    size_t moment_count;
};

static size_t parent_of(const struct search *search, size_t id) {
    size_t parent = search->run->processes[id]->parent;
    return parent == NO_PARENT ? search->run->process_count : parent;
}

static bool is_real(const struct search *search, size_t id) {
    return id < search->run->process_count && !ranks_is_branch(search->run->processes[id]);
}

static bool is_running(const struct search *search, size_t id) {
    return search->run->processes[id]->flags & PROCESS_RUNNING;
}

static void add_moment(struct search *search, struct moment moment) {
    *APPEND(search->moments, search->moment_count) = moment;
}

static int compare_moments(const void *left, const void *right) {
    const struct moment *a = left, *b = right;
    if (a->time_ns != b->time_ns) return a->time_ns < b->time_ns ? -1 : 1;
    if (a->kind != b->kind) return a->kind < b->kind ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* With --wait-all the run may end with an orphan, to which the path must be able to descend. */
static void extend_to_last_orphan(struct search *search) {
    size_t count = search->run->process_count, last = 0;
    for (size_t id = 1; id < count; id++)
        if (!is_running(search, id) && search->nodes[id].end_ns > search->nodes[last].end_ns)
            last = id;
    for (size_t id = last; id < count; id = parent_of(search, id))
        search->nodes[parent_of(search, id)].end_ns = search->nodes[last].end_ns;
}

/* A simulated process has no CPU time, so each instruction stands for a nanosecond. NaN if neither
 * was counted. */
static double work_of(const struct run *run, const struct process *process) {
    if (process->cpu_ns != NOT_MEASURED) return (double)process->cpu_ns;
    for (size_t i = 0; i < run->event_count; i++)
        if (run->events[i].role && strcmp(run->events[i].role, "instructions") == 0 &&
            count_known(process->own[i]))
            return (double)process->own[i].value;
    return NAN;
}

static void create_nodes(struct search *search) {
    size_t count = search->run->process_count;
    struct node *nodes = search->nodes = xcalloc(count + 1, sizeof *nodes);
    nodes[count] = (struct node){.last_child = NONE, .on_path = true};
    for (size_t id = count; id-- > 0;) {
        const struct process *process = search->run->processes[id];
        nodes[id].start_ns = process->start_ns;
        nodes[id].end_ns = MAX(process->start_ns, process->end_ns);
        nodes[id].last_child = NONE;
        nodes[id].work_ns += work_of(search->run, process);
        nodes[parent_of(search, id)].work_ns += nodes[id].work_ns;
    }
    extend_to_last_orphan(search);

    struct moment *ends = xcalloc(count, sizeof *ends);
    for (size_t id = 0; id < count; id++) ends[id] = (struct moment){nodes[id].end_ns, ENDS, id};
    qsort(ends, count, sizeof *ends, compare_moments);
    for (size_t i = 0; i < count; i++) {
        size_t id = ends[i].id, parent = parent_of(search, id);
        bool left_behind =
            is_running(search, id) && is_real(search, parent) && !is_running(search, parent);
        if (left_behind) continue;
        nodes[id].earlier_sibling = nodes[parent].last_child;
        nodes[parent].last_child = id;
    }
    free(ends);
}

static double length_of(const struct node *node) {
    return (double)node->end_ns - (double)node->start_ns;
}

/* In `work | cat`, cat ends last only because it reads until work ends. The stages are the siblings
 * that ran beside the last and ended with it. Their work is compared with each other's and not with
 * the clock, since on a busy machine even the hardest worker mostly waits for a CPU. If all were
 * idle, as in `curl | cat`, the others waited for the first. */
static size_t slowest_stage(const struct search *search, size_t last) {
    const struct node *nodes = search->nodes, *reader = &nodes[last];
    double length = length_of(reader);
    double most_lag = fmax(usual_lag * length, fmin(busy_lag * length, busy_lag_ns));
    size_t busiest = last, first = last, id = reader->earlier_sibling;
    for (int stage = 1; id != NONE && stage < LONGEST_PIPELINE;
         stage++, id = nodes[id].earlier_sibling) {
        double lag = (double)(reader->end_ns - nodes[id].end_ns);
        if (lag > most_lag) break;
        if (length_of(&nodes[id]) > 2 * length || length_of(&nodes[id]) < length / 2) continue;
        if (nodes[id].work_ns > nodes[busiest].work_ns) busiest = id;
        if (lag <= usual_lag * length && id < first) first = id;
    }
    if (nodes[busiest].work_ns < idle * length) return first;
    bool reader_was_busy =
        reader->work_ns > length / 2 && search->run->processes[last]->cpu_ns != NOT_MEASURED;
    return !reader_was_busy && nodes[busiest].work_ns > MUCH_MORE_WORK * reader->work_ns ? busiest
                                                                                         : last;
}

static bool could_have_waited(const struct search *search, size_t id) {
    if (!is_real(search, id)) return true;
    const struct process *process = search->run->processes[id];
    return process->thread_count > 1 || search->nodes[id].end_ns > process->end_ns ||
           (double)process->cpu_ns <= never_waited * length_of(&search->nodes[id]);
}

static void add_own_time(struct search *search, size_t id, uint64_t from_ns, uint64_t to_ns) {
    if (!is_real(search, id)) return;
    to_ns = MIN(to_ns, search->run->processes[id]->end_ns);
    if (from_ns >= to_ns) return;
    search->nodes[id].own_ns += to_ns - from_ns;
    add_moment(search, (struct moment){from_ns, PATH_ENTERS, id});
    add_moment(search, (struct moment){to_ns, PATH_LEAVES, id});
}

/* Puts on the path the children that a process on it waited for. */
static void follow_children(struct search *search, size_t parent) {
    struct node *nodes = search->nodes;
    uint64_t time_ns = nodes[parent].end_ns;
    size_t id = could_have_waited(search, parent) ? nodes[parent].last_child : NONE;
    for (; id != NONE; id = nodes[id].earlier_sibling) {
        if (nodes[id].end_ns > time_ns || nodes[id].start_ns < nodes[parent].start_ns) continue;
        id = slowest_stage(search, id);
        nodes[id].on_path = true;
        nodes[id].depth = nodes[parent].depth + is_real(search, parent);
        add_own_time(search, parent, nodes[id].end_ns, time_ns);
        time_ns = nodes[id].start_ns;
    }
    add_own_time(search, parent, nodes[parent].start_ns, time_ns);
}

static bool is_childless(const struct node *node) {
    return node->alive && node->live_children == 0;
}

/* Replays the run in order of time. A process that has a live child is taken to be waiting, so
 * that make, cc and cc1 count as one job. */
static void measure_concurrency(struct search *search, uint64_t *childless_ns) {
    for (size_t id = 0; id < search->run->process_count; id++) {
        const struct process *process = search->run->processes[id];
        if (!is_real(search, id) || process->end_ns <= process->start_ns) continue;
        add_moment(search, (struct moment){process->start_ns, BEGINS, id});
        add_moment(search, (struct moment){process->end_ns, ENDS, id});
    }
    if (!search->moments) return;
    qsort(search->moments, search->moment_count, sizeof *search->moments, compare_moments);

    struct node *step = NULL;
    size_t childless = 0;
    for (size_t i = 0; i < search->moment_count; i++) {
        const struct moment *moment = &search->moments[i];
        if (step)
            step->beside_ns += (double)(moment->time_ns - moment[-1].time_ns) *
                               (double)(childless - is_childless(step));
        if (moment->kind == PATH_ENTERS || moment->kind == PATH_LEAVES) {
            step = moment->kind == PATH_ENTERS ? &search->nodes[moment->id] : NULL;
            continue;
        }
        size_t pair[] = {moment->id, parent_of(search, moment->id)};
        for (size_t j = 0; j < LENGTH(pair); j++) {
            struct node *node = &search->nodes[pair[j]];
            if (is_childless(node)) childless_ns[pair[j]] += moment->time_ns - node->since_ns;
            childless -= is_childless(node);
            if (j == 0)
                node->alive = moment->kind == BEGINS;
            else
                node->live_children += moment->kind == BEGINS ? 1 : (size_t)-1;
            childless += is_childless(node);
            node->since_ns = moment->time_ns;
        }
    }
}

static int compare_steps(const void *left, const void *right, void *nodes) {
    const struct critical_step *a = left, *b = right;
    uint64_t a_ns = ((struct node *)nodes)[a->id].start_ns;
    uint64_t b_ns = ((struct node *)nodes)[b->id].start_ns;
    if (a_ns != b_ns) return a_ns < b_ns ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

struct critical_path critical_path_find(const struct run *run) {
    size_t count = run->process_count;
    struct critical_path path = {.childless_ns = xcalloc(count, sizeof *path.childless_ns)};
    if (count == 0) return path;
    struct search search = {.run = run};
    create_nodes(&search);
    follow_children(&search, count);
    for (size_t id = 0; id < count; id++)
        if (search.nodes[id].on_path) follow_children(&search, id);
    measure_concurrency(&search, path.childless_ns);

    double elapsed_ns = (double)MAX(MAX(run->elapsed_ns, search.nodes[count].end_ns), 1);
    for (size_t id = 0; id < count; id++) {
        const struct node *node = &search.nodes[id];
        if (!node->on_path || !is_real(&search, id)) continue;
        *APPEND(path.steps, path.count) = (struct critical_step){
            .id = id,
            .depth = node->depth,
            .own_ns = node->own_ns,
            .share = (double)node->own_ns / elapsed_ns,
            .beside = node->own_ns ? node->beside_ns / (double)node->own_ns : NAN,
        };
    }
    if (path.steps)
        qsort_r(path.steps, path.count, sizeof *path.steps, compare_steps, search.nodes);
    free(search.moments);
    free(search.nodes);
    return path;
}

void critical_path_destroy(struct critical_path *path) {
    free(path->steps);
    free(path->childless_ns);
}
