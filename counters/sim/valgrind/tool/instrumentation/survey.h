/* Lists the data accesses of a block of VEX's flat IR. */
#pragma once

#include "counters/sim/model/record.h"
#include "counters/sim/valgrind/tool/core.h"

struct access_site {
    int statement;
    IRExpr *address, *guard; /* the guard may be NULL */
    uint16_t tag; /* as in record.h; its site is the low bits of the instruction's address */
};

/* In the order of the statements. */
struct survey {
    size_t count;
    struct access_site *sites;
};

/* It lives as long as the block. An instruction that updates memory in place has one access. */
struct survey survey_block(const IRSB *block, const VexGuestLayout *layout);

/* Whether an exit is part of normal flow. Those that raise a signal are treated like a fault. */
bool survey_is_branch(const IRStmt *statement);
