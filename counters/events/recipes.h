/* A recipe says which native events make up the default cache events on one family of CPUs. */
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
    /* For each of default_events, the indexes of its ingredients: "2" is ingredient 2, "3-4" is
     * ingredient 3 less ingredient 4, and "" means that this core has no such event. */
    const char *const *formulas;
};

struct recipe {
    const char *name; /* recipes that share one measure the same things */
    const char *cpus;
    enum vendor vendor;
    unsigned family;
    const char *models; /* hexadecimal numbers and ranges */
    const struct core_recipe *core;
    /* For the PMUs that the kernel calls cpu_atom and cpu_lowpower on a hybrid Intel CPU. */
    const struct core_recipe *atom_core, *lowpower_core;
};

/* Never NULL: a CPU without a row gets the kernel's generic events. */
const struct recipe *recipe_for(const struct machine *machine);
bool recipe_is_generic(const struct recipe *recipe);
const struct core_recipe *recipe_for_core(const struct recipe *recipe,
                                          const struct core_type *core);

/* Whether the CPU may have P-cores and E-cores that the kernel drives as one PMU. It then programs
 * a raw code into both, though the code means a different event on each. */
bool recipe_cores_are_mixed_up(const struct machine *machine);
