/* Translates the instructions that don't branch: a record for each access, then the instruction
 * itself, changed only where it names rip, r10 or r11. */
#pragma once

#include "counters/sim/translator/codegen/emitter.h"

/* Each leaves `lag` past the instruction and its records. */
void emit_plain(struct emitter *emitter, const struct step *step);
void emit_string(struct emitter *emitter, const struct step *step);
void emit_gather(struct emitter *emitter, const struct step *step);
void emit_tile(struct emitter *emitter, const struct step *step);

/* Records the step's first operand, and loads the 64 bits there into r10. */
void emit_load_of_target(struct emitter *emitter, const struct step *step);

/* Records an access at the stack pointer. */
void emit_stack_record(struct emitter *emitter);

/* With --stacks, notes which instruction makes the next record. */
void emit_mark(struct emitter *emitter);
