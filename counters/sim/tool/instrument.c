#include "counters/sim/tool/instrument.h"

#include "counters/sim/tool/recorder.h"

static bool may_elide;

void instrument_init(const struct sim_level *geometry) {
    may_elide = geometry[0].sets > 1;
}

/* Counts are kept at each way out, so a block that faults loses what it did since the last. */
IRSB *instrument_block(VgCallbackClosure *closure, IRSB *block, const VexGuestLayout *layout,
                       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                       IRType host_word) {
    (void)layout, (void)extents, (void)host, (void)guest_word, (void)host_word;
    struct survey survey = survey_block(block);
    if (may_elide) elision_mark(survey.accesses, survey.count);
    size_t records = 0, next = 0;
    for (size_t i = 0; i < survey.count; i++) records += !survey.accesses[i].elided;
    tl_assert(records <= JOURNAL_MAX_BLOCK);

    IRSB *out = deepCopyIRSBExceptStmts(block);
    recorder_begin(out, block, closure->nraddr, records);
    uint64_t tally = 0;
    for (int i = 0; i < block->stmts_used; i++) {
        IRStmt *statement = block->stmts[i];
        if (statement->tag == Ist_IMark) tally += 1 << JOURNAL_INSTRUCTION_SHIFT;
        if (next < survey.count && survey.sites[next].statement == i) {
            if (survey.accesses[next].elided)
                tally++;
            else
                recorder_write(out, &survey.sites[next], survey.accesses[next].span);
            next++;
        }
        if (survey_is_branch(statement)) {
            recorder_commit(out, tally);
            tally = 0;
        }
        if (statement->tag != Ist_NoOp && statement->tag != Ist_AbiHint)
            recorder_copy(out, statement);
    }
    recorder_commit(out, tally);
    return out;
}
