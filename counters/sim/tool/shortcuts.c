/* Work of Valgrind's that a simulator can do without. Where a version lacks one of these functions,
 * nothing is wrapped and nothing breaks. */
#include "counters/sim/tool/core.h"

/* Reading symbols would be most of a short program's cost, and papitree names functions itself. */
WRAP(ULong, vgPlain_di_notify_mmap, (Addr start, Bool allow_tool, Int fd)) {
    (void)start, (void)allow_tool, (void)fd;
    return 0;
}

/* The translator checks its own work twice for each block, which is a sixth of its time. */
WRAP(void, sanityCheckIRSB, (const IRSB *block, const HChar *caller, Bool flat, IRType word)) {
    (void)block, (void)caller, (void)flat, (void)word;
}
