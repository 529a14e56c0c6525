#include "counters/sim/valgrind/tool/instrumentation/dataflow.h"

static uint64_t register_at(int offset) {
    return offset / 8 < 64 ? 1ULL << offset / 8 : 0;
}

static struct sources of_atom(const struct dataflow *flow, const IRExpr *atom) {
    return atom->tag == Iex_RdTmp ? flow->temporaries[atom->Iex.RdTmp.tmp] : (struct sources){0};
}

static struct sources with(const struct dataflow *flow, struct sources one, const IRExpr *atom) {
    struct sources other = of_atom(flow, atom);
    return (struct sources){one.all | other.all, one.through_a_load | other.through_a_load};
}

static struct sources of_value(const struct dataflow *flow, const IRExpr *value) {
    switch (value->tag) {
    case Iex_Get: return (struct sources){register_at(value->Iex.Get.offset), 0};
    case Iex_Load: {
        uint64_t address = of_atom(flow, value->Iex.Load.addr).all;
        return (struct sources){address, address};
    }
    case Iex_Unop: return of_atom(flow, value->Iex.Unop.arg);
    case Iex_Binop: return with(flow, of_atom(flow, value->Iex.Binop.arg1), value->Iex.Binop.arg2);
    case Iex_ITE:
        return with(flow, with(flow, of_atom(flow, value->Iex.ITE.cond), value->Iex.ITE.iftrue),
                    value->Iex.ITE.iffalse);
    case Iex_CCall: { /* as for a condition code */
        struct sources sources = {0};
        for (IRExpr **argument = value->Iex.CCall.args; *argument; argument++)
            sources = with(flow, sources, *argument);
        return sources;
    }
    default: return of_atom(flow, value);
    }
}

struct dataflow dataflow_of(const IRSB *block, const VexGuestLayout *layout) {
    size_t size = block->tyenv->types_used * sizeof(struct sources);
    struct dataflow flow = {.temporaries = VG_(memset)(LibVEX_Alloc(size), 0, size),
                            .stack_pointer = register_at(layout->offset_SP)};
    /* Restoring a frame pointer loads through its old value, but is no walk along a list. */
    uint64_t frame_pointers = flow.stack_pointer;
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_WrTmp)
            flow.temporaries[statement->Ist.WrTmp.tmp] = of_value(&flow, statement->Ist.WrTmp.data);
        if (statement->tag != Ist_Put) continue;
        struct sources sources = of_atom(&flow, statement->Ist.Put.data);
        uint64_t target = register_at(statement->Ist.Put.offset);
        flow.chained |= sources.through_a_load & target;
        if (target == flow.stack_pointer) frame_pointers |= sources.all;
    }
    flow.chained &= ~frame_pointers;
    return flow;
}

bool dataflow_is_chained(const struct dataflow *flow, const IRExpr *address) {
    return (of_atom(flow, address).all & flow->chained) != 0;
}

bool dataflow_is_on_stack(const struct dataflow *flow, const IRExpr *address) {
    struct sources sources = of_atom(flow, address);
    return sources.all == flow->stack_pointer && !sources.through_a_load;
}
