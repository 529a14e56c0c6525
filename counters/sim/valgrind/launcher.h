/* Writes the command line that runs a program under the Valgrind tool. */
#pragma once

#include <limits.h>

#include "counters/sim/engine.h"
#include "counters/sim/valgrind/protocol.h"

enum { LAUNCHER_OPTIONS = 8, LAUNCHER_OPTION_SIZE = 96 };

struct launcher {
    char tool[PATH_MAX], channel_path[48];
    char options[LAUNCHER_OPTIONS][LAUNCHER_OPTION_SIZE]; /* those that hold for the whole run */
    size_t option_count;
    char stack_option[LAUNCHER_OPTION_SIZE];
    const char **argv; /* of the latest plan */
};

/* Sets `tool`. Fails with ENOENT if the simulator is not installed. */
bool launcher_find_tool(struct launcher *launcher, struct error *error);

void launcher_configure(struct launcher *launcher, int channel_fd, int translations_fd,
                        const struct sim_settings *settings);
void launcher_clear(struct launcher *launcher);

void launcher_plan(struct launcher *launcher, const struct image *image, struct exec_plan *plan);

/* From obstacles.c: why the program must run natively, or NULL. `needed` lists the paths that the
 * tool will open, and ends with NULL. */
const char *valgrind_obstacle(const struct image *image, const char *const *needed);

/* Whether the task's image is the simulator. */
bool launcher_is_tool(const struct launcher *launcher, pid_t tid);
