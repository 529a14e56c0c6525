/* The `none` source: no events, so that only the tree, time and memory are recorded. */
#pragma once

#include "counters/source.h"

enum { NONE_ABILITIES = CAN_JOIN_RUNNING | CAN_COUNT_SUBTREES | CAN_READ_DEAD };

struct source *none_create(void);
