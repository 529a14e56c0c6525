/* Any 64 bytes lie in at most two lines, which are neighbours and so in different sets. Once both
 * ends of such a span have been touched, further accesses within it hit and reorder nothing. And
 * if the next access will touch the far end, that one can as well take the miss. So a run of
 * pushes needs only its first and its last. */
#include "counters/sim/valgrind/tool/elision.h"

#include "counters/sim/valgrind/protocol.h"

static const struct span nothing = {.base = UINT32_MAX};

static bool holds(struct span outer, struct span inner) {
    return outer.base == inner.base && outer.start <= inner.start && inner.end <= outer.end;
}

/* What is known to be the latest in its sets once `next` has followed `known`. */
static struct span extend(struct span known, const struct block_access *next) {
    if (next->guarded) return nothing;
    struct span both = next->span;
    if (known.start < both.start) both.start = known.start;
    if (known.end > both.end) both.end = known.end;
    return known.base == both.base && both.end - both.start <= SIM_LINE ? both : next->span;
}

void elision_mark(struct block_access *accesses, size_t count) {
    struct span known = nothing;
    for (size_t i = 0; i < count; i++) {
        struct block_access *access = &accesses[i];
        struct span covered = known;
        if (i + 1 < count && !access->exit_follows && holds(extend(known, access + 1), known))
            covered = extend(known, access + 1);
        access->elided = !access->guarded && holds(covered, access->span);
        if (!access->elided) known = extend(known, access);
    }
}
