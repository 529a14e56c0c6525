/* The functions that a task may call next: the targets of branches that are not linked yet. */
#pragma once

#include "counters/sim/translator/codegen/emit_unit.h"

enum { MAX_GUESSES = 1024, FURTHEST_GUESS = 3 };

struct guess {
    uint32_t module, offset;
    unsigned distance; /* in calls, from a unit that a task has asked for */
};

/* A ring for each distance, in which the newest overwrite the oldest. */
struct guesses {
    struct guess_ring {
        struct guess items[MAX_GUESSES];
        uint32_t top, count;
    } rings[FURTHEST_GUESS];
};

/* Adds the targets of a unit that is itself at this distance. */
void guesses_add(struct guesses *guesses, unsigned module, const struct unit_output *unit,
                 unsigned distance);

/* Takes the newest of the nearest. False if there is none. */
bool guesses_take(struct guesses *guesses, struct guess *guess);
