#include "counters/sim/valgrind/tool/x86_64/flags.h"

#include "counters/sim/valgrind/tool/translations.h"
#include "counters/sim/valgrind/tool/x86_64/lookahead.h"

/* The four registers lie in a row. */
enum { OPERATION = 1, SECOND_OPERAND = 4, OLD_FLAGS = 8 };

/* VEX's numbers for the operations, four sizes of each. */
enum { ADD = 1, ADD_CARRY = 9, LOGIC = 17, INCREMENT = 21 };

static unsigned register_at(int offset) {
    size_t index = (offset - offsetof(VexGuestArchState, guest_CC_OP)) / sizeof(uint64_t);
    return index < 4 ? 1U << index : 0;
}

static unsigned written_by(const IRStmt *statement) {
    return statement->tag == Ist_Put ? register_at(statement->Ist.Put.offset) : 0;
}

static bool is_assignment(const IRStmt *statement, IRExprTag kind) {
    return statement->tag == Ist_WrTmp && statement->Ist.WrTmp.data->tag == kind;
}

/* VEX clears the operands that an operation's flags don't depend on, for Memcheck's sake. */
static unsigned unused_by(const IRExpr *operation) {
    uint64_t number = operation->tag == Iex_Const ? operation->Iex.Const.con->Ico.U64 : 0;
    if (number >= LOGIC && number < INCREMENT) return SECOND_OPERAND | OLD_FLAGS;
    return number >= ADD && number < ADD_CARRY ? OLD_FLAGS : 0;
}

static bool touches_memory(const IRStmt *statement) {
    return is_assignment(statement, Iex_Load) || statement->tag == Ist_Store ||
           statement->tag == Ist_LoadG || statement->tag == Ist_StoreG || statement->tag == Ist_CAS;
}

static bool sets_flags_first(Addr address) {
    struct code_range instructions[LOOKAHEAD_INSTRUCTIONS];
    size_t count =
        lookahead_to_new_flags((const uint8_t *)address, translations_fixed_code(), instructions);
    return count && translations_rely_on(instructions, count);
}

/* Whether the program may go on elsewhere, with flags that it needs, before the statement's
 * register is written again. After a fault it goes on at the instruction that faulted. */
static bool may_be_read(const IRSB *block, int writer, Addr instruction) {
    unsigned written = written_by(block->stmts[writer]);
    for (int i = writer + 1; i < block->stmts_used; i++) {
        const IRStmt *statement = block->stmts[i];
        if (written_by(statement) == written) return false;
        if (statement->tag == Ist_IMark) instruction = statement->Ist.IMark.addr;
        if (statement->tag == Ist_Dirty ||
            (is_assignment(statement, Iex_Get) &&
             register_at(statement->Ist.WrTmp.data->Iex.Get.offset)) ||
            (touches_memory(statement) && !sets_flags_first(instruction)) ||
            (statement->tag == Ist_Exit && !sets_flags_first(statement->Ist.Exit.dst->Ico.U64)))
            return true;
    }
    return block->next->tag != Iex_Const ||
           (block->jumpkind != Ijk_Boring && block->jumpkind != Ijk_Call) ||
           !sets_flags_first(block->next->Iex.Const.con->Ico.U64);
}

/* Whether a jump takes up the flags of the instruction that the statement is in. */
static bool feeds_jump(const IRSB *block, int statement) {
    for (int i = statement; i < block->stmts_used; i++)
        if (block->stmts[i]->tag == Ist_IMark)
            return lookahead_is_conditional_jump((const uint8_t *)block->stmts[i]->Ist.IMark.addr);
    return false;
}

void flags_prune(IRSB *block) {
    struct {
        Addr address;
        unsigned unused;
        bool loads;
    } instruction = {0};
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark)
            instruction = (__typeof__(instruction)){.address = statement->Ist.IMark.addr};
        instruction.loads |= is_assignment(statement, Iex_Load);
        unsigned written = written_by(statement);
        if (!written) continue;
        if (written == OPERATION) instruction.unused = unused_by(statement->Ist.Put.data);
        /* Runtimes test memory just to see whether that faults, and an unused load is dropped. */
        bool keeps_load = instruction.loads && !feeds_jump(block, i);
        if (written & instruction.unused ||
            (!keeps_load && !may_be_read(block, i, instruction.address)))
            block->stmts[i] = IRStmt_NoOp();
    }
}
