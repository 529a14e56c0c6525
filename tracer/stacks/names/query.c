#include "tracer/stacks/names/query.h"

#include <stdlib.h>

static int by_address(const void *left, const void *right) {
    const struct query *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void queries_sort(struct queries *queries) {
    if (queries->count) qsort(queries->items, queries->count, sizeof *queries->items, by_address);
}

size_t queries_from(const struct queries *queries, uint64_t address) {
    size_t low = 0;
    for (size_t high = queries->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (queries->items[middle].address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
