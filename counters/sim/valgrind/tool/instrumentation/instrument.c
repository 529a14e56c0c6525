#include "counters/sim/valgrind/tool/instrumentation/instrumentation.h"

#include "counters/sim/valgrind/tool/instrumentation/recorder.h"
#include "counters/sim/valgrind/tool/journal.h"
#include "counters/sim/valgrind/tool/models.h"

/* Where the copy of a block has got to. */
struct progress {
    IRSB *out;
    int ip_offset;
    Addr instruction, ip;  /* the one being copied, and what the guest's register holds */
    uint64_t instructions; /* since the last exit */
    /* The instruction has a rep prefix, and counts once, when control goes on to another. The lru
     * model instead counts each round, as Cachegrind does. */
    bool repeats;
    unsigned operands; /* of such an instruction, those that have been recorded in this round */
};

/* Control goes to `target`, if `guard` holds or is NULL. */
static void go_to(const struct progress *progress, Addr target, IRExpr *guard) {
    if (progress->repeats && target != progress->instruction)
        recorder_end_repeats(progress->out, guard);
}

static void start_instruction(struct progress *progress, Addr address, UInt length) {
    go_to(progress, address, NULL);
    progress->instruction = address;
    progress->repeats =
        length && models_kind() == MODEL_CPU && machine_is_repeated((const uint8_t *)address);
    progress->operands = 0;
    progress->instructions += !progress->repeats;
}

static void follow(struct progress *progress, const IRStmt *statement) {
    if (statement->tag == Ist_IMark) {
        start_instruction(progress, statement->Ist.IMark.addr, statement->Ist.IMark.len);
    } else if (survey_is_branch(statement)) {
        go_to(progress, statement->Ist.Exit.dst->Ico.U64, statement->Ist.Exit.guard);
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

static void record(struct progress *progress, const struct access_site *site) {
    update_ip(progress);
    if (progress->repeats)
        recorder_write_repeated(progress->out, site, progress->operands++ % 2);
    else
        recorder_write(progress->out, site);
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
        if (next < end && next->statement == i) record(&progress, next++);
        if (survey_is_branch(statement)) commit(&progress);
        if (statement->tag != Ist_NoOp && statement->tag != Ist_AbiHint)
            addStmtToIRSB(progress.out, statement);
    }
    go_to(&progress, block->next->tag == Iex_Const ? block->next->Iex.Const.con->Ico.U64 : 0, NULL);
    commit(&progress);
    return progress.out;
}
