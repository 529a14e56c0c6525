/* How long an instruction takes on a common server core, if nothing misses. */
#pragma once

#include "counters/sim/translator/codegen/instruction.h"

struct timing {
    uint16_t slots;  /* of ISSUE_WIDTH a cycle; more than it issues, if it holds up a scarce unit */
    uint8_t latency; /* from its operands to its result, without that of a load */
    bool zeroes;     /* its result depends on nothing */
    bool pauses;
};

struct timing timing_of(const struct instruction *instruction);
