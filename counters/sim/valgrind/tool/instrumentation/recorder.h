/* Writes, in VEX's IR, the code that appends records to the journal. */
#pragma once

#include "counters/sim/valgrind/tool/instrumentation/survey.h"

/* Starts the instrumented copy of a block that will have so many records. */
void recorder_begin(IRSB *out, size_t records);

void recorder_write(IRSB *out, const struct access_site *site);

/* Before each exit: keeps the records so far, and counts the instructions since the last exit. */
void recorder_commit(IRSB *out, uint64_t instructions);
