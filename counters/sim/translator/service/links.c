#include "counters/sim/translator/service/links.h"

#include <stdlib.h>

#include "base/hash_table.h"

struct links {
    uint32_t target;
    bool has_call;
    struct open_link *items;
    size_t count;
    UT_hash_handle hh;
};

static struct links *find(struct links *links, uint32_t target) {
    struct links *found;
    HASH_FIND(hh, links, &target, sizeof target, found);
    return found;
}

void links_add(struct links **links, struct open_link link) {
    struct links *waiting = find(*links, link.target);
    if (!waiting) {
        waiting = xcalloc(1, sizeof *waiting);
        waiting->target = link.target;
        HASH_ADD(hh, *links, target, sizeof link.target, waiting);
    }
    waiting->has_call |= link.call;
    *APPEND(waiting->items, waiting->count) = link;
}

bool links_want_call(struct links *links, uint32_t offset) {
    const struct links *waiting = find(links, offset);
    return waiting && waiting->has_call;
}

void links_close(struct links **links, uint32_t offset, uint32_t entry, uint8_t *cache,
                 const struct branch_routines *routines) {
    struct links *waiting = find(*links, offset);
    if (!waiting) return;
    for (const struct open_link *link = waiting->items; link < waiting->items + waiting->count;
         link++)
        if (!link->call)
            link_branch(cache, link->field, entry & ~ENTRY_CALLABLE);
        else if (entry & ENTRY_CALLABLE)
            link_branch(cache, link->field, entry_call_position(routines, entry));
    if (waiting->has_call && !(entry & ENTRY_CALLABLE)) return;
    HASH_DEL(*links, waiting);
    free(waiting->items);
    free(waiting);
}

void links_clear(struct links **links) {
    struct links *waiting = *links;
    HASH_CLEAR(hh, *links);
    for (struct links *next; waiting; waiting = next) {
        next = waiting->hh.next;
        free(waiting->items);
        free(waiting);
    }
}

void callees_add(struct callees *callees, const struct emitter *emitter,
                 const struct unit_output *unit, unsigned depth) {
    if (depth >= MAX_CALLEE_DEPTH) return;
    struct callee_ring *ring = &callees->rings[depth];
    for (size_t i = unit->link_count; i-- > 0;) {
        ring->items[ring->top++ % CALLEES_PER_DEPTH] =
            (struct callee){emitter->module, unit->links[i].target, emitter->form, depth + 1};
        ring->count += ring->count < CALLEES_PER_DEPTH;
    }
}

bool callees_take(struct callees *callees, struct callee *callee) {
    for (struct callee_ring *ring = callees->rings; ring < callees->rings + MAX_CALLEE_DEPTH;
         ring++) {
        if (!ring->count) continue;
        ring->count--;
        *callee = ring->items[--ring->top % CALLEES_PER_DEPTH];
        return true;
    }
    return false;
}
