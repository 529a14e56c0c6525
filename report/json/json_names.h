/* The words of the saved run, shared by its writer, its loader and the other formats. */
#pragma once

#include <stddef.h>

#include "report/runs/run.h"

enum { JSON_FORMAT = 1 };

/* Each list ends with NULL. */
extern const char *const json_state_names[];         /* by enum count_state */
extern const char *const json_beside_others_names[]; /* the roles of the events that it has */
extern const char *const json_scope_names[];         /* by enum scope */
extern const char *const json_data_kind_names[];     /* by enum data_kind */
extern const char *const json_cause_names[];         /* by enum cause_kind */
extern const char *const json_source_state_names[];  /* by enum source_state */

/* The run's plain texts. The list ends with a NULL key. */
extern const struct json_run_text {
    const char *key;
    size_t offset; /* of a `const char *` in struct run */
} json_run_texts[];
