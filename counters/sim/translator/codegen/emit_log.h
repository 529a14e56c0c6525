/* With --stacks, what translated code itself writes to the call log. All of it uses r10. */
#pragma once

#include "counters/sim/translator/codegen/emitter.h"

/* Before a call or a return, whose entry dispatch.S writes: says which unit makes it. */
void emit_log_unit(struct emitter *emitter);

/* Before a jump that may leave the unit. r11 must have been moved past the jump. */
void emit_log_jump(struct emitter *emitter, const struct source_code *source);
