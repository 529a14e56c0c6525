/* The `none` source: no events, so that only the tree, time and memory are recorded. */
#pragma once

#include "counters/source.h"

enum { NONE_ABILITIES = CAN_JOIN_RUNNING | CAN_COUNT_SUBTREES | CAN_READ_DEAD };

struct source *none_create(void);

/* The same, unless the request names events. */
struct source *none_probe(const struct request *request, struct error *error);
