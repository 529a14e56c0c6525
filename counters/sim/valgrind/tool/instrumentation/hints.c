/* Marks prefetches, flushes and non-temporal stores, of which VEX's IR keeps no trace after its
 * first optimisation. The mark is an AbiHint, which keeps the address alive until the survey. Its
 * length is minus the enum record_hint, since those of VEX itself have positive lengths. */
#include "counters/sim/valgrind/tool/machine.h"

/* The instruction's address is the last 64-bit temporary that it has assigned. */
static void mark(IRSB *block, IRTemp address, enum record_hint hint) {
    if (address == IRTemp_INVALID) return;
    addStmtToIRSB(block,
                  IRStmt_AbiHint(IRExpr_RdTmp(address), -(Int)hint, IRExpr_Const(IRConst_U64(0))));
}

WRAP(IRSB *, do_minimal_initial_iropt_BB, (IRSB * block)) {
    IRSB *marked = deepCopyIRSBExceptStmts(block);
    IRTemp address = IRTemp_INVALID;
    enum record_hint hint = HINT_NONE;
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) {
            mark(marked, address, hint);
            address = IRTemp_INVALID;
            hint = statement->Ist.IMark.len
                       ? machine_hint_of((const uint8_t *)statement->Ist.IMark.addr)
                       : HINT_NONE;
        }
        if (hint != HINT_NONE && statement->tag == Ist_WrTmp &&
            typeOfIRTemp(block->tyenv, statement->Ist.WrTmp.tmp) == Ity_I64)
            address = statement->Ist.WrTmp.tmp;
        addStmtToIRSB(marked, statement);
    }
    mark(marked, address, hint);
    return REAL(do_minimal_initial_iropt_BB)(marked);
}
