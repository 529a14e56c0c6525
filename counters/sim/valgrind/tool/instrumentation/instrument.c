#include "counters/sim/valgrind/tool/instrumentation/instrument.h"

#include "counters/sim/valgrind/tool/instrumentation/recorder.h"
#include "counters/sim/valgrind/tool/journal.h"

/* Where the copy of a block has got to. */
struct progress {
    IRSB *out;
    int ip_offset;
    Addr instruction, ip;  /* the one being copied, and what the guest's register holds */
    uint64_t instructions; /* since the last exit */
};

static void follow(struct progress *progress, const IRStmt *statement) {
    if (statement->tag == Ist_IMark) {
        progress->instruction = statement->Ist.IMark.addr;
        progress->instructions++;
    } else if (statement->tag == Ist_Put && statement->Ist.Put.offset == progress->ip_offset) {
        const IRExpr *value = statement->Ist.Put.data;
        progress->ip = value->tag == Iex_Const ? value->Iex.Const.con->Ico.U64 : 0;
    }
}

/* Where VEX runs on into the target of a call or a jump, it leaves the instruction pointer behind.
 * After a fault there, the program would make the call again. */
static void update_ip(struct progress *progress) {
    if (progress->ip == progress->instruction) return;
    progress->ip = progress->instruction;
    addStmtToIRSB(progress->out,
                  IRStmt_Put(progress->ip_offset, IRExpr_Const(IRConst_U64(progress->ip))));
}

static void commit(struct progress *progress) {
    recorder_commit(progress->out, progress->instructions);
    progress->instructions = 0;
}

/* Counts are kept at each exit, so a block that faults loses what it did since the last. */
IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word) {
    (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct survey survey = survey_block(block, layout);
    const struct access_site *next = survey.sites, *end = next + survey.count;
    tl_assert(survey.count <= JOURNAL_MAX_BLOCK);

    struct progress progress = {.out = deepCopyIRSBExceptStmts(block),
                                .ip_offset = layout->offset_IP,
                                .ip = closure->readdr};
    recorder_begin(progress.out, survey.count);
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        follow(&progress, statement);
        if (next < end && next->statement == i) {
            update_ip(&progress);
            recorder_write(progress.out, next++);
        }
        if (survey_is_branch(statement)) commit(&progress);
        if (statement->tag != Ist_NoOp && statement->tag != Ist_AbiHint)
            addStmtToIRSB(progress.out, statement);
    }
    commit(&progress);
    return progress.out;
}
