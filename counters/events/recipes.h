/* For each family of CPUs, the native events that give the default events. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "counters/events/event_list.h"
#include "counters/machine.h"

enum { MAX_INGREDIENTS = 7 };

/* A native event: by libpfm4's name and raw code, or by a named event's name and code 0. */
struct ingredient {
    const char *name;
    uint64_t code;
};

/* What one type of core counts. */
struct core_recipe {
    struct ingredient ingredients[MAX_INGREDIENTS];
    /* For each of default_events, the indexes of the ingredients to add up, as digits. */
    const char *const *sums;
};

struct recipe {
    const char *name; /* recipes that share one measure the same things */
    const char *cpus;
    enum vendor vendor;
    unsigned family;
    const char *models; /* hexadecimal numbers and ranges */
    const struct core_recipe *core;
    const struct core_recipe *small_core; /* of a hybrid CPU */
};

/* Never NULL: a CPU without a row gets the kernel's generic events. */
const struct recipe *recipe_for(const struct machine *machine);
bool recipe_is_generic(const struct recipe *recipe);
const struct core_recipe *recipe_for_core(const struct recipe *recipe,
                                          const struct core_type *core);
