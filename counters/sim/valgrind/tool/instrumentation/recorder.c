#include "counters/sim/valgrind/tool/instrumentation/recorder.h"

#include "counters/sim/valgrind/tool/journal.h"
#include "counters/sim/valgrind/tool/machine.h"

/* The journal's state lies in the shadow registers, which follow the guest's. */
enum {
    CURSOR_AT = sizeof(VexGuestArchState) + offsetof(struct journal_state, cursor),
    INSTRUCTIONS_AT = sizeof(VexGuestArchState) + offsetof(struct journal_state, instructions),
    REPEATS_AT = sizeof(VexGuestArchState) + sizeof(struct journal_state),
};

static struct {
    IRExpr *base;
    uint64_t offset; /* of the next record from `base` */
    bool moved;      /* since it was last stored */
} cursor;

static IRExpr *constant(uint64_t value) {
    return IRExpr_Const(IRConst_U64(value));
}

/* Gives a value a temporary, as flat IR demands. */
static IRExpr *assign(IRSB *out, IRExpr *value) {
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *add(IRSB *out, IRExpr *value, uint64_t step) {
    return assign(out, IRExpr_Binop(Iop_Add64, value, constant(step)));
}

/* The call comes before the first instruction, where no value is held in a host register. */
void recorder_begin(IRSB *out, size_t records) {
    if (!records) return;
    IRExpr *room_end =
        assign(out, IRExpr_Load(Iend_LE, Ity_I64, constant((uintptr_t)&journal_room_end)));
    IRExpr *end = add(out, assign(out, IRExpr_Get(CURSOR_AT, Ity_I64)), records * sizeof(uint64_t));
    IRDirty *call = unsafeIRDirty_0_N(0, "journal_make_room", journal_make_room, mkIRExprVec_0());
    call->guard = assign(out, IRExpr_Binop(Iop_CmpLT64U, room_end, end));
    call->nFxState = 1;
    call->fxState[0] = (__typeof__(call->fxState[0])){
        .fx = Ifx_Modify, .offset = CURSOR_AT, .size = sizeof(struct journal_state)};
    addStmtToIRSB(out, IRStmt_Dirty(call));
    cursor.base = assign(out, IRExpr_Get(CURSOR_AT, Ity_I64));
    cursor.offset = 0;
}

void recorder_write(IRSB *out, const struct access_site *site) {
    IRExpr *address = site->address;
    if (MACHINE_TAGS_ADDRESSES)
        address =
            assign(out, IRExpr_Binop(Iop_And64, address, constant((1ULL << RECORD_TAG_SHIFT) - 1)));
    IRExpr *record = add(out, address, (uint64_t)site->tag << RECORD_TAG_SHIFT);
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, add(out, cursor.base, cursor.offset), record));
    if (site->guard) {
        IRExpr *step = IRExpr_ITE(site->guard, constant(sizeof(uint64_t)), constant(0));
        cursor.base = assign(out, IRExpr_Binop(Iop_Add64, cursor.base, assign(out, step)));
    } else {
        cursor.offset += sizeof(uint64_t);
    }
    cursor.moved = true;
}

void recorder_commit(IRSB *out, uint64_t instructions) {
    if (cursor.moved)
        addStmtToIRSB(out, IRStmt_Put(CURSOR_AT, add(out, cursor.base, cursor.offset)));
    cursor.moved = false;
    if (!instructions) return;
    IRExpr *before = assign(out, IRExpr_Get(INSTRUCTIONS_AT, Ity_I64));
    addStmtToIRSB(out, IRStmt_Put(INSTRUCTIONS_AT, add(out, before, instructions)));
}

static Int repeated_line_at(unsigned operand) {
    return REPEATS_AT + (Int)offsetof(struct repeat_state, lines[operand]);
}

void recorder_write_repeated(IRSB *out, const struct access_site *site, unsigned operand) {
    IRExpr *last_byte = assign(out, IRExpr_Binop(Iop_Or64, site->address, constant(SIM_LINE - 1)));
    IRExpr *before = assign(out, IRExpr_Get(repeated_line_at(operand), Ity_I64));
    addStmtToIRSB(out, IRStmt_Put(repeated_line_at(operand), last_byte));
    struct access_site line = {
        .address = add(out, last_byte, 1 - SIM_LINE),
        .guard = assign(out, IRExpr_Binop(Iop_CmpNE64, before, last_byte)),
        .tag = (site->tag & -RECORD_SIZE_CLASSES) | record_size_class(SIM_LINE),
    };
    recorder_write(out, &line);
}

static void put_if(IRSB *out, IRExpr *guard, Int offset, IRExpr *value) {
    if (guard)
        value = assign(out, IRExpr_ITE(guard, value, assign(out, IRExpr_Get(offset, Ity_I64))));
    addStmtToIRSB(out, IRStmt_Put(offset, value));
}

void recorder_end_repeats(IRSB *out, IRExpr *guard) {
    put_if(out, guard, INSTRUCTIONS_AT,
           add(out, assign(out, IRExpr_Get(INSTRUCTIONS_AT, Ity_I64)), 1));
    put_if(out, guard, repeated_line_at(0), constant(0));
    put_if(out, guard, repeated_line_at(1), constant(0));
}
