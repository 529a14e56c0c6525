/* What the page and the trace share in making JSON for other programs to show. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "report/runs/run.h"

/* A string of `text` as label_escape shows it; NULL gives NULL. */
json_t *json_out_escaped(const char *text);

/* A string of `label`, which is already escaped, and is freed. */
json_t *json_out_label(char *label);

/* Sets a member, unless `value` is NULL. */
void json_out_set(json_t *object, const char *key, json_t *value);

/* Writes the value and releases it. No "<" is written as itself, so the text is safe in a page. */
void json_out_write(FILE *out, json_t *value);

/* A timeline has a band for each depth of the tree, with as few lanes as that needs. */

/* Each process's lane, by id, for the caller to free. No two processes of a lane overlap in time,
 * and a child's lane is higher than its parent's. Lanes are numbered from 0, without gaps. */
size_t *lanes_assign(const struct run *run);
