#include "counters/sim/valgrind/tool/x86_64/block.h"
#include "counters/sim/valgrind/tool/x86_64/flags.h"

static struct {
    struct block_facts facts;
    bool reads_ip, branched;
} current;

static void mark(IRSB *out, enum mark kind, int detail, IRExpr *value) {
    addStmtToIRSB(out, IRStmt_Put(MARK_BIT | (int)kind << MARK_KIND_SHIFT | detail, value));
}

void recorder_begin(IRSB *out, IRSB *block, Addr address, size_t records) {
    (void)out;
    flags_prune(block);
    current = (__typeof__(current)){.facts = {.address = address, .records = records}};
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        current.reads_ip |= statement->tag == Ist_WrTmp &&
                            statement->Ist.WrTmp.data->tag == Iex_Get &&
                            statement->Ist.WrTmp.data->Iex.Get.offset == BLOCK_IP_AT;
    }
}

/* A write of 0 stays, to keep VEX from moving loads past it, and is dropped from the host code. */
static void copy_ip(IRSB *out, IRStmt *statement, uint64_t ip) {
    int64_t distance = (int64_t)(ip - current.facts.address);
    bool near = distance == (int32_t)distance;
    addStmtToIRSB(out, near && !current.reads_ip ? IRStmt_Put(BLOCK_IP_AT, recorder_constant(0))
                                                 : statement);
    if (near) mark(out, MARK_PLACE, 0, recorder_constant(distance));
}

void recorder_copy(IRSB *out, IRStmt *statement) {
    bool sets_ip = statement->tag == Ist_Put && statement->Ist.Put.offset == BLOCK_IP_AT;
    if (sets_ip && statement->Ist.Put.data->tag == Iex_Const)
        copy_ip(out, statement, statement->Ist.Put.data->Iex.Const.con->Ico.U64);
    else if (!sets_ip || current.reads_ip) /* an exit follows, and sets it too */
        addStmtToIRSB(out, statement);
}

/* Given as a base and a displacement, the address need never be in a register. */
void recorder_write(IRSB *out, const struct access_site *site, struct span span) {
    int64_t addend = span.start * (1 << MODEL_CLASS_BITS) + site->size_class;
    if (span.base && addend >= -MARK_BIAS && addend < MARK_BIAS)
        mark(out, MARK_RECORD, (int)(MARK_BIAS + addend), IRExpr_RdTmp(span.base - 1));
    else
        mark(out, MARK_RECORD, (int)(MARK_BIAS + site->size_class), site->address);
    current.facts.always_records |= !site->guard && !current.branched;
    if (!site->guard) return;
    IRExpr *size =
        IRExpr_ITE(site->guard, recorder_constant(0), recorder_constant(sizeof(uint64_t)));
    mark(out, MARK_TAKE_BACK, 0, recorder_assign(out, size));
}

void recorder_commit(IRSB *out, uint64_t tally) {
    current.branched = true;
    mark(out, MARK_COMMIT, 0, recorder_constant(tally));
}

/* VEX folds constants once more after the tool's turn, and marks leave it none to fold. */
WRAP(IRSB *, cprop_BB, (IRSB * block)) {
    return block;
}

void recorder_finish(VexTranslateArgs *request) {
    block_rewrite(request, &current.facts);
}
