/* --data: false sharing between processes. Each process's samples show only its own side of a line.
 */
#include <stdlib.h>

#include "base/memory.h"
#include "report/caches/caches.h"

struct side {
    struct cause *cause;
    size_t id;
    uint64_t weight;
};

struct sides {
    struct side *items;
    size_t count;
};

static void add_side(struct sides *sides, const struct cause *cause, size_t id, uint64_t weight) {
    if (cause->kind == CAUSE_FALSE_SHARING && cause->shared_line)
        *APPEND(sides->items, sides->count) = (struct side){(struct cause *)cause, id, weight};
}

/* By line, and then the heaviest first. */
static int compare_sides(const void *one, const void *other) {
    const struct side *a = one, *b = other;
    if (a->cause->shared_line != b->cause->shared_line)
        return a->cause->shared_line < b->cause->shared_line ? -1 : 1;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static void pair_on_line(const struct side *first, const struct side *end) {
    const struct side *second = first;
    while (second < end && second->id == first->id) second++;
    for (const struct side *side = first; side < end && second < end; side++)
        if (!side->cause->writers[1].function)
            side->cause->writers[1] = (side->id == first->id ? second : first)->cause->writers[0];
}

void caches_pair_writers(struct run *run) {
    struct sides sides = {0};
    for (size_t id = 0; id < run->process_count; id++) {
        const struct process *process = run->processes[id];
        for (size_t i = 0; i < process->data_count; i++) {
            const struct data_object *object = &process->data[i];
            add_side(&sides, &object->cause, id, object->weight);
            for (size_t use = 0; use < object->use_count; use++)
                add_side(&sides, &object->uses[use].cause, id, object->uses[use].weight);
        }
    }
    if (!sides.count) return;
    qsort(sides.items, sides.count, sizeof *sides.items, compare_sides);
    const struct side *first = sides.items, *end = first + sides.count;
    for (const struct side *side = first; side <= end; side++) {
        if (side < end && side->cause->shared_line == first->cause->shared_line) continue;
        pair_on_line(first, side);
        first = side;
    }
    free(sides.items);
}
