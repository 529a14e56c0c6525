/* Reading symbols would be most of a short program's cost, and papitree names functions itself. */
#include "counters/sim/tool/core.h"

WRAP(ULong, vgPlain_di_notify_mmap, (Addr start, Bool allow_tool, Int fd)) {
    (void)start, (void)allow_tool, (void)fd;
    return 0;
}
