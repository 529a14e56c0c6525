#include "counters/sim/valgrind/tool/survey.h"

#include "counters/sim/valgrind/tool/model.h"

/* A value as a temporary plus a constant. Base 0 stands for zero, and N for temporary N - 1. */
struct sum {
    uint32_t base;
    int64_t offset;
};

static bool is_small_constant(const IRExpr *atom) {
    return atom->tag == Iex_Const && atom->Iex.Const.con->tag == Ico_U64 &&
           atom->Iex.Const.con->Ico.U64 + (1ULL << 48) < 1ULL << 49;
}

/* `sums` has an entry for each temporary that is assigned by now. */
static struct sum sum_of(const struct sum *sums, const IRExpr *atom) {
    if (atom->tag == Iex_RdTmp) return sums[atom->Iex.RdTmp.tmp];
    return (struct sum){0, (int64_t)(atom->Iex.Const.con->Ico.U64 << 8) >> 8};
}

static void follow_assignment(struct sum *sums, IRTemp target, const IRExpr *value) {
    if (value->tag == Iex_RdTmp) sums[target] = sum_of(sums, value);
    if (value->tag != Iex_Binop || !is_small_constant(value->Iex.Binop.arg2)) return;
    IROp operation = value->Iex.Binop.op;
    if (operation != Iop_Add64 && operation != Iop_Sub64) return;
    int64_t step = (int64_t)value->Iex.Binop.arg2->Iex.Const.con->Ico.U64;
    sums[target] = sum_of(sums, value->Iex.Binop.arg1);
    sums[target].offset += operation == Iop_Add64 ? step : -step;
}

static struct access_site site(IRExpr *address, unsigned size, IRExpr *guard) {
    bool always = !guard || (guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1);
    return (struct access_site){0, address, always ? NULL : guard, model_size_class(size)};
}

static unsigned size_of(const IRSB *block, const IRExpr *value) {
    return sizeofIRType(typeOfIRExpr(block->tyenv, value));
}

/* Its address is NULL if the statement touches no memory. */
static struct access_site site_of(const IRSB *block, const IRStmt *statement) {
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag != Iex_Load) break;
        return site(value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty), NULL);
    }
    case Ist_Store:
        return site(statement->Ist.Store.addr, size_of(block, statement->Ist.Store.data), NULL);
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        return site(store->addr, size_of(block, store->data), store->guard);
    }
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        return site(load->addr, sizeofIRType(loaded), load->guard);
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        return site(swap->addr, size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1), NULL);
    }
    case Ist_LLSC: {
        const IRExpr *data = statement->Ist.LLSC.storedata;
        IRType result = typeOfIRTemp(block->tyenv, statement->Ist.LLSC.result);
        return site(statement->Ist.LLSC.addr,
                    data ? size_of(block, data) : (unsigned)sizeofIRType(result), NULL);
    }
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        if (call->mFx == Ifx_None) break;
        return site(call->mAddr, call->mSize, call->guard);
    }
    default: break;
    }
    return (struct access_site){0};
}

bool survey_is_branch(const IRStmt *statement) {
    if (statement->tag != Ist_Exit) return false;
    IRJumpKind kind = statement->Ist.Exit.jk;
    return kind != Ijk_SigSEGV && kind != Ijk_SigBUS && kind != Ijk_SigILL;
}

static bool same_span(struct span one, struct span other) {
    return one.base == other.base && one.start == other.start && one.end == other.end;
}

struct survey survey_block(const IRSB *block) {
    struct survey survey = {0, LibVEX_Alloc(block->stmts_used * sizeof *survey.sites),
                            LibVEX_Alloc(block->stmts_used * sizeof *survey.accesses)};
    struct sum *sums = LibVEX_Alloc(block->tyenv->types_used * sizeof *sums);
    for (int i = 0; i < block->tyenv->types_used; i++) sums[i] = (struct sum){i + 1, 0};

    size_t before_instruction = 0;
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) before_instruction = survey.count;
        if (statement->tag == Ist_WrTmp)
            follow_assignment(sums, statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data);
        if (survey.count && survey_is_branch(statement))
            survey.accesses[survey.count - 1].exit_follows = true;

        struct access_site found = site_of(block, statement);
        if (!found.address) continue;
        struct sum sum = sum_of(sums, found.address);
        struct span span = {sum.base, sum.offset, sum.offset + model_class_sizes[found.size_class]};
        if (survey.count > before_instruction &&
            same_span(span, survey.accesses[survey.count - 1].span))
            continue;
        found.statement = i;
        survey.sites[survey.count] = found;
        survey.accesses[survey.count++] = (struct block_access){span, .guarded = found.guard};
    }
    return survey;
}
