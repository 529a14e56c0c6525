/* What can be told from the jump that ends a piece of the program's code. */
#pragma once

#include "counters/sim/tool/store.h"

/* Whether the piece ends with a call of `target`, or a jump there that has no condition. */
bool branches_always_to(struct code_range piece, const uint8_t *target);

/* VEX translates both successors of a conditional branch, in case one is a short second test that
 * it can merge with the first. This says that the piece ends with such a branch, that `target` is a
 * successor, and that the effort would be wasted. `code` is all that may be read. */
bool branches_cannot_merge(struct code_range piece, const uint8_t *target, struct code_range code);
