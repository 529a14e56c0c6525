/* The branches of one module that still go through the runtime, by the offset that they want. */
#pragma once

#include "counters/sim/translator/codegen/emit_unit.h"

struct links;

void links_add(struct links **links, struct open_link link);

/* Whether a call is among those that want the offset. */
bool links_want_call(struct links *links, uint32_t offset);

/* Points all that can use this entry straight at it, while other CPUs may be running them. */
void links_close(struct links **links, uint32_t offset, uint32_t entry, uint8_t *cache,
                 const struct branch_routines *routines);
void links_clear(struct links **links);
