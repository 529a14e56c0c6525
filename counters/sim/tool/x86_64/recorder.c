#include "counters/sim/tool/x86_64/block.h"

#define REGISTER_AT(name) (int)offsetof(VexGuestArchState, guest_##name)

/* VEX's numbers for the operations that last set the flags, four sizes of each. */
enum { FLAGS_ADD = 1, FLAGS_ADD_CARRY = 9, FLAGS_LOGIC = 17, FLAGS_INCREMENT = 21 };

static struct {
    Addr address;
    size_t records;
    bool reads_ip;
    uint64_t flags_operation; /* of the instruction being copied, or 0 if unknown */
} current;

static void mark(IRSB *out, enum mark kind, int detail, IRExpr *value) {
    addStmtToIRSB(out, IRStmt_Put(MARK_BIT | (int)kind << MARK_KIND_SHIFT | detail, value));
}

void recorder_begin(IRSB *out, const IRSB *block, Addr address, size_t records) {
    (void)out;
    current = (__typeof__(current)){.address = address, .records = records};
    for (int i = 0; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        current.reads_ip |= statement->tag == Ist_WrTmp &&
                            statement->Ist.WrTmp.data->tag == Iex_Get &&
                            statement->Ist.WrTmp.data->Iex.Get.offset == BLOCK_IP_AT;
    }
}

/* VEX clears the operands that an operation's flags don't depend on, for Memcheck's sake. */
static bool is_unused_operand(int offset) {
    uint64_t operation = current.flags_operation;
    bool logic = operation >= FLAGS_LOGIC && operation < FLAGS_INCREMENT;
    if (offset == REGISTER_AT(CC_DEP2)) return logic;
    return offset == REGISTER_AT(CC_NDEP) &&
           (logic || (operation >= FLAGS_ADD && operation < FLAGS_ADD_CARRY));
}

/* A write of 0 stays, to keep VEX from moving loads past it, and is dropped from the host code. */
static void copy_ip(IRSB *out, IRStmt *statement, uint64_t ip) {
    int64_t distance = (int64_t)(ip - current.address);
    bool near = distance == (int32_t)distance;
    addStmtToIRSB(out, near && !current.reads_ip ? IRStmt_Put(BLOCK_IP_AT, recorder_constant(0))
                                                 : statement);
    if (near) mark(out, MARK_PLACE, 0, recorder_constant(distance));
}

void recorder_copy(IRSB *out, IRStmt *statement) {
    if (statement->tag == Ist_IMark) current.flags_operation = 0;
    if (statement->tag == Ist_Put) {
        int offset = statement->Ist.Put.offset;
        const IRExpr *value = statement->Ist.Put.data;
        bool known = value->tag == Iex_Const && value->Iex.Const.con->tag == Ico_U64;
        uint64_t number = known ? value->Iex.Const.con->Ico.U64 : 0;
        if (offset == REGISTER_AT(CC_OP)) current.flags_operation = number;
        if (is_unused_operand(offset)) return;
        if (offset == BLOCK_IP_AT && known) {
            copy_ip(out, statement, number);
            return;
        }
    }
    addStmtToIRSB(out, statement);
}

/* Given as a base and a displacement, the address need never be in a register. */
void recorder_write(IRSB *out, const struct access_site *site, struct span span) {
    int64_t addend = span.start * (1 << MODEL_CLASS_BITS) + site->size_class;
    if (span.base && addend >= -MARK_BIAS && addend < MARK_BIAS)
        mark(out, MARK_RECORD, (int)(MARK_BIAS + addend), IRExpr_RdTmp(span.base - 1));
    else
        mark(out, MARK_RECORD, (int)(MARK_BIAS + site->size_class), site->address);
    if (!site->guard) return;
    IRExpr *size =
        IRExpr_ITE(site->guard, recorder_constant(0), recorder_constant(sizeof(uint64_t)));
    mark(out, MARK_TAKE_BACK, 0, recorder_assign(out, size));
}

void recorder_commit(IRSB *out, uint64_t tally) {
    mark(out, MARK_COMMIT, 0, recorder_constant(tally));
}

void recorder_finish(VexTranslateArgs *request) {
    block_rewrite(request, current.address, current.records);
}
