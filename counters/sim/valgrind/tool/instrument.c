#include "counters/sim/valgrind/tool/instrument.h"

#include "counters/sim/valgrind/tool/recorder.h"

static bool may_elide;

void instrument_init(const struct sim_level *geometry) {
    may_elide = geometry[0].sets > 1;
}

/* Where the copy of a block has got to. */
struct progress {
    IRSB *out;
    int ip_offset;
    Addr instruction, ip; /* the one being copied, and what the guest's register holds */
    uint64_t tally;       /* since the last way out */
};

static void follow(struct progress *progress, const IRStmt *statement) {
    if (statement->tag == Ist_IMark) {
        progress->instruction = statement->Ist.IMark.addr;
        progress->tally += 1 << JOURNAL_INSTRUCTION_SHIFT;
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
    recorder_copy(progress->out, IRStmt_Put(progress->ip_offset, recorder_constant(progress->ip)));
}

static void add_access(struct progress *progress, const struct survey *survey, size_t index) {
    update_ip(progress);
    if (survey->accesses[index].elided)
        progress->tally++;
    else
        recorder_write(progress->out, &survey->sites[index], survey->accesses[index].span);
}

static void commit(struct progress *progress) {
    recorder_commit(progress->out, progress->tally);
    progress->tally = 0;
}

/* Counts are kept at each way out, so a block that faults loses what it did since the last. */
IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word) {
    (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct survey survey = survey_block(block);
    if (may_elide) elision_mark(survey.accesses, survey.count);
    size_t records = 0, next = 0;
    for (size_t i = 0; i < survey.count; i++) records += !survey.accesses[i].elided;
    tl_assert(records <= JOURNAL_MAX_BLOCK);

    struct progress progress = {.out = deepCopyIRSBExceptStmts(block),
                                .ip_offset = layout->offset_IP,
                                .ip = closure->readdr};
    recorder_begin(progress.out, block, closure->nraddr, records);
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        follow(&progress, statement);
        if (next < survey.count && survey.sites[next].statement == i)
            add_access(&progress, &survey, next++);
        if (survey_is_branch(statement)) commit(&progress);
        if (statement->tag != Ist_NoOp && statement->tag != Ist_AbiHint)
            recorder_copy(progress.out, statement);
    }
    commit(&progress);
    return progress.out;
}
