/* Decides which programs are simulated, and writes the simulator's command line for them. */
#pragma once

#include <limits.h>

#include "counters/sim/geometry.h"
#include "counters/sim/shared_memory.h"
#include "counters/source.h"

enum { LAUNCHER_OPTIONS = 8, LAUNCHER_OPTION_SIZE = 96 };

struct launcher {
    char tool[PATH_MAX], board_path[48];
    char options[LAUNCHER_OPTIONS][LAUNCHER_OPTION_SIZE]; /* those that hold for the whole run */
    size_t option_count;
    char stack_option[LAUNCHER_OPTION_SIZE];
    char **globs;
    size_t glob_count;
    const char **argv; /* of the latest plan */
};

/* Sets `tool`. Fails with ENOENT if the simulator is not installed. */
bool launcher_find_tool(struct launcher *launcher, struct error *error);

/* `sampled_level` is the level whose misses are sampled, or -1. */
void launcher_configure(struct launcher *launcher, const struct request *request,
                        const struct board *board, const struct geometry *geometry,
                        int sampled_level);
void launcher_clear(struct launcher *launcher);

void launcher_plan(struct launcher *launcher, const struct image *image, struct exec_plan *plan);

/* Whether the task's image is the simulator. */
bool launcher_is_tool(const struct launcher *launcher, pid_t tid);
