#include "counters/sim/tool/instrument.h"

#include "counters/sim/tool/journal.h"
#include "counters/sim/tool/machine.h"
#include "counters/sim/tool/survey.h"

enum {
    STATE_AT = sizeof(VexGuestArchState),
    CURSOR_AT = STATE_AT + offsetof(struct journal_state, cursor),
    TALLY_AT = STATE_AT + offsetof(struct journal_state, tally),
};

struct builder {
    IRSB *out;
    IRExpr *cursor;
    uint64_t offset;   /* of the next record from `cursor` */
    bool cursor_moved; /* since it was last stored */
    uint64_t tally;    /* yet to be added */
};

static bool may_elide;

void instrument_init(const struct sim_level *geometry) {
    may_elide = geometry[0].sets > 1;
}

static IRExpr *constant(uint64_t value) {
    return IRExpr_Const(IRConst_U64(value));
}

static IRExpr *assign(IRSB *out, IRExpr *value) {
    IRTemp temporary = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temporary, value));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *add(IRSB *out, IRExpr *value, uint64_t step) {
    return step ? assign(out, IRExpr_Binop(Iop_Add64, value, constant(step))) : value;
}

static IRExpr *shift(IRSB *out, IROp direction, IRExpr *value, int bits) {
    return assign(out, IRExpr_Binop(direction, value, IRExpr_Const(IRConst_U8(bits))));
}

/* This comes before the first instruction, where no value is held in a host register. */
static void make_room(struct builder *builder, size_t records) {
    tl_assert(records <= JOURNAL_MAX_BLOCK);
    IRSB *out = builder->out;
    IRExpr *last_start = constant((uintptr_t)journal_limit - records * sizeof *journal_limit);
    IRExpr *cursor = assign(out, IRExpr_Get(CURSOR_AT, Ity_I64));
    IRDirty *call = unsafeIRDirty_0_N(0, "journal_make_room", journal_make_room, mkIRExprVec_0());
    call->guard = assign(out, IRExpr_Binop(Iop_CmpLT64U, last_start, cursor));
    call->nFxState = 1;
    call->fxState[0] = (__typeof__(call->fxState[0])){
        .fx = Ifx_Modify, .offset = STATE_AT, .size = sizeof(struct journal_state)};
    addStmtToIRSB(out, IRStmt_Dirty(call));
    builder->cursor = assign(out, IRExpr_Get(CURSOR_AT, Ity_I64));
}

static void write_record(struct builder *builder, const struct access_site *site) {
    IRSB *out = builder->out;
    IRExpr *address = site->address;
    if (MACHINE_ADDRESS_TAG_BITS != 0)
        address = shift(out, Iop_Shr64, shift(out, Iop_Shl64, address, MACHINE_ADDRESS_TAG_BITS),
                        MACHINE_ADDRESS_TAG_BITS);
    IRExpr *record = add(out, shift(out, Iop_Shl64, address, MODEL_CLASS_BITS), site->size_class);
    addStmtToIRSB(out, IRStmt_Store(Iend_LE, add(out, builder->cursor, builder->offset), record));
    if (site->guard) {
        IRExpr *step =
            assign(out, IRExpr_ITE(site->guard, constant(sizeof(uint64_t)), constant(0)));
        builder->cursor = assign(out, IRExpr_Binop(Iop_Add64, builder->cursor, step));
    } else {
        builder->offset += sizeof(uint64_t);
    }
    builder->cursor_moved = true;
}

/* Before each way out. A block that faults loses what it did since the last. */
static void commit(struct builder *builder) {
    IRSB *out = builder->out;
    if (builder->cursor_moved)
        addStmtToIRSB(out, IRStmt_Put(CURSOR_AT, add(out, builder->cursor, builder->offset)));
    if (builder->tally) {
        IRExpr *tally = assign(out, IRExpr_Get(TALLY_AT, Ity_I64));
        addStmtToIRSB(out, IRStmt_Put(TALLY_AT, add(out, tally, builder->tally)));
    }
    builder->cursor_moved = false;
    builder->tally = 0;
}

IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word) {
    (void)closure, (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct survey survey = survey_block(block);
    if (may_elide) elision_mark(survey.accesses, survey.count);
    size_t records = 0, next = 0;
    for (size_t i = 0; i < survey.count; i++) records += !survey.accesses[i].elided;

    struct builder builder = {.out = deepCopyIRSBExceptStmts(block)};
    if (records) make_room(&builder, records);
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) builder.tally += 1 << JOURNAL_INSTRUCTION_SHIFT;
        if (next < survey.count && survey.sites[next].statement == i) {
            if (survey.accesses[next].elided)
                builder.tally++;
            else
                write_record(&builder, &survey.sites[next]);
            next++;
        }
        if (survey_is_branch(statement)) commit(&builder);
        addStmtToIRSB(builder.out, statement);
    }
    commit(&builder);
    return builder.out;
}
