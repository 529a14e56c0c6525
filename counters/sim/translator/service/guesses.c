#include "counters/sim/translator/service/guesses.h"

void guesses_add(struct guesses *guesses, unsigned module, const struct unit_output *unit,
                 unsigned distance) {
    if (distance >= FURTHEST_GUESS) return;
    struct guess_ring *ring = &guesses->rings[distance];
    for (size_t i = unit->link_count; i-- > 0;) {
        ring->items[ring->top++ % MAX_GUESSES] =
            (struct guess){module, unit->links[i].target, distance + 1};
        ring->count += ring->count < MAX_GUESSES;
    }
}

bool guesses_take(struct guesses *guesses, struct guess *guess) {
    for (struct guess_ring *ring = guesses->rings; ring < guesses->rings + FURTHEST_GUESS; ring++) {
        if (!ring->count) continue;
        ring->count--;
        *guess = ring->items[--ring->top % MAX_GUESSES];
        return true;
    }
    return false;
}
