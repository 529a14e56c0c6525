/* Writes the command line that runs a program under the Valgrind tool. */
#pragma once

#include <limits.h>

#include "counters/sim/engine.h"
#include "counters/sim/valgrind/shared_memory.h"

enum { LAUNCHER_OPTIONS = 8, LAUNCHER_OPTION_SIZE = 96 };

struct launcher {
    char tool[PATH_MAX], shared_path[48];
    char options[LAUNCHER_OPTIONS][LAUNCHER_OPTION_SIZE]; /* those that hold for the whole run */
    size_t option_count;
    char stack_option[LAUNCHER_OPTION_SIZE];
    const char **argv; /* of the latest plan */
};

/* Sets `tool`. Fails with ENOENT if the simulator is not installed. */
bool launcher_find_tool(struct launcher *launcher, struct error *error);

void launcher_configure(struct launcher *launcher, const struct shared_memory *memory,
                        const struct sim_settings *settings);
void launcher_clear(struct launcher *launcher);

void launcher_plan(struct launcher *launcher, const struct image *image, struct exec_plan *plan);

/* Whether the task's image is the simulator. */
bool launcher_is_tool(const struct launcher *launcher, pid_t tid);
