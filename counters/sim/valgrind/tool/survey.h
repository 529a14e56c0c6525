/* Lists the data accesses of a block of VEX's flat IR. */
#pragma once

#include "counters/sim/valgrind/tool/core.h"
#include "counters/sim/valgrind/tool/elision.h"

struct access_site {
    int statement;
    IRExpr *address, *guard; /* the guard may be NULL */
    unsigned size_class;
};

/* Both lists are in the order of the statements. */
struct survey {
    size_t count;
    struct access_site *sites;
    struct block_access *accesses;
};

/* It lives as long as the block. An instruction that updates memory in place has one access. */
struct survey survey_block(const IRSB *block);

/* Whether an exit is part of normal flow. Those that raise a signal are treated like a fault. */
bool survey_is_branch(const IRStmt *statement);
