#include "counters/sim/valgrind/tool/instrumentation/survey.h"

#include "counters/sim/valgrind/tool/instrumentation/dataflow.h"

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

static struct access_site site(enum record_kind kind, IRExpr *address, unsigned size,
                               IRExpr *guard) {
    bool always = !guard || (guard->tag == Iex_Const && guard->Iex.Const.con->Ico.U1);
    return (struct access_site){0, address, always ? NULL : guard,
                                kind << TAG_KIND_SHIFT | record_size_class(size) << TAG_SIZE_SHIFT};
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
        return site(RECORD_LOAD, value->Iex.Load.addr, sizeofIRType(value->Iex.Load.ty), NULL);
    }
    case Ist_Store:
        return site(RECORD_STORE, statement->Ist.Store.addr,
                    size_of(block, statement->Ist.Store.data), NULL);
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        return site(RECORD_STORE, store->addr, size_of(block, store->data), store->guard);
    }
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        return site(RECORD_LOAD, load->addr, sizeofIRType(loaded), load->guard);
    }
    case Ist_CAS: {
        const IRCAS *swap = statement->Ist.CAS.details;
        return site(RECORD_STORE, swap->addr, size_of(block, swap->dataLo) * (swap->dataHi ? 2 : 1),
                    NULL);
    }
    case Ist_LLSC: {
        const IRExpr *data = statement->Ist.LLSC.storedata;
        IRType result = typeOfIRTemp(block->tyenv, statement->Ist.LLSC.result);
        return site(data ? RECORD_STORE : RECORD_LOAD, statement->Ist.LLSC.addr,
                    data ? size_of(block, data) : (unsigned)sizeofIRType(result), NULL);
    }
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        if (call->mFx == Ifx_None) break;
        return site(call->mFx == Ifx_Read ? RECORD_LOAD : RECORD_STORE, call->mAddr, call->mSize,
                    call->guard);
    }
    case Ist_AbiHint: /* see hints.c */
        if (statement->Ist.AbiHint.len >= 0) break;
        return (struct access_site){.address = statement->Ist.AbiHint.base,
                                    .tag = RECORD_HINT << TAG_KIND_SHIFT |
                                           -statement->Ist.AbiHint.len << TAG_SIZE_SHIFT};
    default: break;
    }
    return (struct access_site){0};
}

bool survey_is_branch(const IRStmt *statement) {
    if (statement->tag != Ist_Exit) return false;
    IRJumpKind kind = statement->Ist.Exit.jk;
    return kind != Ijk_SigSEGV && kind != Ijk_SigBUS && kind != Ijk_SigILL;
}

static bool same_bytes(const struct sum *sums, const struct access_site *one,
                       const struct access_site *other) {
    struct sum first = sum_of(sums, one->address), second = sum_of(sums, other->address);
    return first.base == second.base && first.offset == second.offset &&
           one->tag % RECORD_SIZE_CLASSES == other->tag % RECORD_SIZE_CLASSES;
}

/* Adds what only the block as a whole can tell. */
static uint16_t whole_tag(const struct dataflow *flow, const struct access_site *found,
                          Addr instruction) {
    const unsigned kind_bits = 3 << TAG_KIND_SHIFT;
    unsigned tag = found->tag | instruction % TAG_SITES << TAG_SITE_SHIFT;
    if ((tag & kind_bits) == RECORD_HINT << TAG_KIND_SHIFT) return tag;
    if (dataflow_is_on_stack(flow, found->address))
        return (tag & ~kind_bits) | RECORD_STACK << TAG_KIND_SHIFT;
    return dataflow_is_chained(flow, found->address) ? tag | TAG_CHAINED : tag;
}

struct survey survey_block(const IRSB *block, const VexGuestLayout *layout) {
    struct survey survey = {0, LibVEX_Alloc(block->stmts_used * sizeof *survey.sites)};
    struct dataflow flow = dataflow_of(block, layout);
    struct sum *sums = LibVEX_Alloc(block->tyenv->types_used * sizeof *sums);
    for (int i = 0; i < block->tyenv->types_used; i++) sums[i] = (struct sum){i + 1, 0};

    Addr instruction = 0;
    struct access_site *last = NULL; /* of this instruction */
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) {
            instruction = statement->Ist.IMark.addr;
            last = NULL;
        }
        if (statement->tag == Ist_WrTmp)
            follow_assignment(sums, statement->Ist.WrTmp.tmp, statement->Ist.WrTmp.data);

        struct access_site found = site_of(block, statement);
        if (!found.address) continue;
        found.statement = i;
        found.tag = whole_tag(&flow, &found, instruction);
        if (last && statement->tag != Ist_AbiHint && same_bytes(sums, last, &found)) {
            last->tag = found.tag; /* the store's */
            continue;
        }
        last = &survey.sites[survey.count++];
        *last = found;
    }
    return survey;
}
