/* Follows a block's values back to the guest's registers at its start, to find the addresses that
 * come from a chain of loads, as in `node = node->next`. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"

/* Sets of registers, with a bit for each of the first 64 words of the guest's state. */
struct dataflow {
    struct sources {
        uint64_t all, through_a_load;
    } * temporaries;
    uint64_t chained; /* those whose new value depends on a load through their old one */
    uint64_t stack_pointer;
};

/* It lives as long as the block, which must be flat. */
struct dataflow dataflow_of(const IRSB *block, const VexGuestLayout *layout);

bool dataflow_is_chained(const struct dataflow *flow, const IRExpr *address);
bool dataflow_is_on_stack(const struct dataflow *flow, const IRExpr *address);
