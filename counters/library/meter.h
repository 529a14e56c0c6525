/* The fields of papitree_meter, which papitree.h keeps opaque. */
#pragma once

#include "counters/library/attachments.h"
#include "include/papitree.h"

struct papitree_meter {
    enum papitree_scope scope;
    int cpu; /* with PAPITREE_SYSTEM: the only one, or ANY_CPU */
    struct source *source;
    struct attachments attachments; /* empty unless it is counting */
    struct count totals[MAX_EVENTS], interval[MAX_EVENTS];
};
