/* The code that keeps the journal. portable/ writes it in VEX's IR. x86_64/ is faster, and knows
 * the machine code that particular versions of VEX produce. The build picks one. */
#pragma once

#include "counters/sim/valgrind/tool/journal.h"
#include "counters/sim/valgrind/tool/survey.h"

/* Where a part of the journal's state lies among the guest's registers. */
#define RECORDER_STATE_AT(field) (sizeof(VexGuestArchState) + offsetof(struct journal_state, field))

/* Starts the instrumented copy of a block that will have so many records. It may turn statements of
 * the block into no-ops. */
void recorder_begin(IRSB *out, IRSB *block, Addr address, size_t records);

void recorder_copy(IRSB *out, IRStmt *statement);
void recorder_write(IRSB *out, const struct access_site *site, struct span span);

/* Before each way out: keeps the records so far, and adds to the tally. */
void recorder_commit(IRSB *out, uint64_t tally);

/* Has the last word on the block's host code. */
void recorder_finish(VexTranslateArgs *request);

static inline IRExpr *recorder_constant(uint64_t value) {
    return IRExpr_Const(IRConst_U64(value));
}

/* Gives a value a temporary, as flat IR demands. */
static inline IRExpr *recorder_assign(IRSB *out, IRExpr *value) {
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}
