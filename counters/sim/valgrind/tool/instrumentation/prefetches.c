/* VEX computes the address of a prefetch instruction and does nothing with it, so its first
 * optimisation would remove all trace. An AbiHint keeps the address alive until the survey. */
#include "counters/sim/valgrind/tool/instrumentation/survey.h"
#include "counters/sim/valgrind/tool/machine.h"

/* The instruction's address is the last 64-bit temporary that it has assigned. */
static void mark(IRSB *block, IRTemp address) {
    if (address == IRTemp_INVALID) return;
    addStmtToIRSB(block, IRStmt_AbiHint(IRExpr_RdTmp(address), PREFETCH_HINT_LENGTH,
                                        IRExpr_Const(IRConst_U64(0))));
}

WRAP(IRSB *, do_minimal_initial_iropt_BB, (IRSB * block)) {
    IRSB *marked = deepCopyIRSBExceptStmts(block);
    IRTemp address = IRTemp_INVALID;
    bool in_prefetch = false;
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) {
            mark(marked, address);
            address = IRTemp_INVALID;
            in_prefetch = statement->Ist.IMark.len &&
                          machine_is_prefetch((const uint8_t *)statement->Ist.IMark.addr);
        }
        if (in_prefetch && statement->tag == Ist_WrTmp &&
            typeOfIRTemp(block->tyenv, statement->Ist.WrTmp.tmp) == Ity_I64)
            address = statement->Ist.WrTmp.tmp;
        addStmtToIRSB(marked, statement);
    }
    mark(marked, address);
    return REAL(do_minimal_initial_iropt_BB)(marked);
}
