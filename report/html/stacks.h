/* A process's top functions and the stack of its crash, as JSON for details.js. */
#pragma once

#include <jansson.h>

#include "report/runs/run.h"

/* Each gives NULL for a process that has none. */
json_t *html_profile(const struct process *process);
json_t *html_crash(const struct process *process);
