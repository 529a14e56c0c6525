/* A process's top functions with their source lines, its data and its crash, for js/stacks.js. */
#pragma once

#include <jansson.h>

#include "report/runs/run.h"

/* Each gives NULL for a process that has none. */
json_t *html_profile(const struct run *run, const struct process *process);
json_t *html_data_objects(const struct process *process);
json_t *html_crash(const struct process *process);
