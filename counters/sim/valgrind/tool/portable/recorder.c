#include "counters/sim/valgrind/tool/recorder.h"

#include "counters/sim/valgrind/tool/machine.h"

enum { CURSOR_AT = RECORDER_STATE_AT(cursor), TALLY_AT = RECORDER_STATE_AT(tally) };

static struct {
    IRExpr *base;
    uint64_t offset; /* of the next record from `base` */
    bool moved;      /* since it was last stored */
} cursor;

static IRExpr *add(IRSB *out, IRExpr *value, uint64_t step) {
    return recorder_assign(out, IRExpr_Binop(Iop_Add64, value, recorder_constant(step)));
}

static IRExpr *shift(IRSB *out, IROp direction, IRExpr *value, int bits) {
    return recorder_assign(out, IRExpr_Binop(direction, value, IRExpr_Const(IRConst_U8(bits))));
}

/* The call comes before the first instruction, where no value is held in a host register. */
void recorder_begin(IRSB *out, IRSB *block, Addr address, size_t records) {
    (void)block, (void)address;
    if (!records) return;
    IRExpr *last_start = recorder_constant((uintptr_t)journal_limit - records * sizeof(uint64_t));
    IRExpr *start = recorder_assign(out, IRExpr_Get(CURSOR_AT, Ity_I64));
    IRDirty *call = unsafeIRDirty_0_N(0, "journal_make_room", journal_make_room, mkIRExprVec_0());
    call->guard = recorder_assign(out, IRExpr_Binop(Iop_CmpLT64U, last_start, start));
    call->nFxState = 1;
    call->fxState[0] = (__typeof__(call->fxState[0])){
        .fx = Ifx_Modify, .offset = CURSOR_AT, .size = sizeof(struct journal_state)};
    addStmtToIRSB(out, IRStmt_Dirty(call));
    cursor.base = recorder_assign(out, IRExpr_Get(CURSOR_AT, Ity_I64));
    cursor.offset = 0;
}

void recorder_copy(IRSB *out, IRStmt *statement) {
    addStmtToIRSB(out, statement);
}

void recorder_write(IRSB *out, const struct access_site *site, struct span span) {
    (void)span;
    IRExpr *address = shift(out, Iop_Shl64, site->address, MACHINE_ADDRESS_TAG_BITS);
    address = shift(out, Iop_Shr64, address, MACHINE_ADDRESS_TAG_BITS);
    IRExpr *record = add(out, shift(out, Iop_Shl64, address, MODEL_CLASS_BITS), site->size_class);
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, add(out, cursor.base, cursor.offset), record));
    if (site->guard) {
        IRExpr *step =
            IRExpr_ITE(site->guard, recorder_constant(sizeof(uint64_t)), recorder_constant(0));
        cursor.base =
            recorder_assign(out, IRExpr_Binop(Iop_Add64, cursor.base, recorder_assign(out, step)));
    } else {
        cursor.offset += sizeof(uint64_t);
    }
    cursor.moved = true;
}

void recorder_commit(IRSB *out, uint64_t tally) {
    if (cursor.moved)
        addStmtToIRSB(out, IRStmt_Put(CURSOR_AT, add(out, cursor.base, cursor.offset)));
    cursor.moved = false;
    if (!tally) return;
    IRExpr *before = recorder_assign(out, IRExpr_Get(TALLY_AT, Ity_I64));
    addStmtToIRSB(out, IRStmt_Put(TALLY_AT, add(out, before, tally)));
}

void recorder_finish(VexTranslateArgs *request) {
    (void)request;
}
