#include "report/export/json_out.h"

#include <stdlib.h>

#include "base/memory.h"

struct edge {
    size_t depth, id;
    uint64_t time_ns;
    bool start;
};

static int compare_edges(const void *left, const void *right) {
    const struct edge *a = left, *b = right;
    if (a->depth != b->depth) return a->depth < b->depth ? -1 : 1;
    if (a->time_ns != b->time_ns) return a->time_ns < b->time_ns ? -1 : 1;
    if (a->start != b->start) return a->start ? 1 : -1;
    return (a->id > b->id) - (a->id < b->id);
}

/* The start and the end of each process, by depth and then by time. A start precedes its own end.
 */
static struct edge *sorted_edges(const struct run *run) {
    struct edge *edges = xcalloc(2 * run->process_count, sizeof *edges);
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        size_t depth = process->parent == NO_PARENT ? 0 : edges[2 * process->parent].depth + 1;
        uint64_t start_ns = process->start_ns;
        uint64_t end_ns = process->end_ns > start_ns ? process->end_ns : start_ns + 1;
        edges[2 * id] = (struct edge){depth, id, start_ns, .start = true};
        edges[2 * id + 1] = (struct edge){depth, id, end_ns, .start = false};
    }
    qsort(edges, 2 * run->process_count, sizeof *edges, compare_edges);
    return edges;
}

size_t *lanes_assign(const struct run *run) {
    struct edge *edges = sorted_edges(run);
    size_t *lanes = xcalloc(run->process_count, sizeof *lanes);
    size_t *vacant = xcalloc(2 * run->process_count, sizeof *vacant);
    size_t vacant_count = 0, lane_count = 0;
    for (size_t i = 0; i < 2 * run->process_count; i++) {
        if (i > 0 && edges[i].depth != edges[i - 1].depth) vacant_count = 0;
        if (edges[i].start)
            lanes[edges[i].id] = vacant_count ? vacant[--vacant_count] : lane_count++;
        else
            vacant[vacant_count++] = lanes[edges[i].id];
    }
    free(vacant);
    free(edges);
    return lanes;
}
