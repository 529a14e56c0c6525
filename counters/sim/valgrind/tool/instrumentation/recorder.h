/* Writes, in VEX's IR, the code that appends records to the journal. */
#pragma once

#include "counters/sim/valgrind/tool/instrumentation/survey.h"

/* Starts the instrumented copy of a block that will have so many records. */
void recorder_begin(IRSB *out, size_t records);

void recorder_write(IRSB *out, const struct access_site *site);

/* Before each exit: keeps the records so far, and counts the instructions since the last exit. */
void recorder_commit(IRSB *out, uint64_t instructions);

/* VEX runs an instruction with a rep prefix as a loop, one element in each round. This records an
 * operand's whole line, and only in the first round that touches it. `operand` is 0 or 1. */
void recorder_write_repeated(IRSB *out, const struct access_site *site, unsigned operand);

/* Counts such an instruction, which ends here if `guard` holds or is NULL. */
void recorder_end_repeats(IRSB *out, IRExpr *guard);
