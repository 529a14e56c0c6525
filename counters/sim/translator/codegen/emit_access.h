/* Translates the instructions that don't branch: a record for each access, then the instruction
 * itself, changed only where it names rip, r10 or r11. */
#pragma once

#include "counters/sim/translator/codegen/emitter.h"

/* Each leaves `ahead` past the instruction's slots. */
void emit_plain(struct emitter *emitter, const struct step *step);
void emit_string(struct emitter *emitter, const struct step *step);
void emit_gather(struct emitter *emitter, const struct step *step);

/* Records the step's first operand in the current slot, and loads the 64 bits there into r10. */
void emit_load_of_target(struct emitter *emitter, const struct step *step);

/* With --stacks, notes which instruction fills the current slot. */
void emit_mark(struct emitter *emitter);

/* Notes that a slot was used that stands for no instruction. Uses r10. */
void emit_surplus(struct emitter *emitter);
