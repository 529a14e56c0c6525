/* From Zydis's description of an instruction to ours. */
#pragma once

#include <Zydis/Zydis.h>

#include "counters/sim/translator/codegen/instruction.h"

/* `instruction` has its bytes and offset, and is otherwise zero. */
void classify(struct instruction *instruction, const ZydisDecodedInstruction *decoded,
              const ZydisDecodedOperand *operands);
