#include "counters/sim/tool/branches.h"

#ifdef __x86_64__

/* VEX merges a successor of up to three instructions. */
enum { LONGEST_SUCCESSOR = 3 * 15 };

static const uint8_t *near_target(const uint8_t *end) {
    int32_t distance;
    __builtin_memcpy(&distance, end - sizeof distance, sizeof distance);
    return end + distance;
}

bool branches_always_to(struct code_range piece, const uint8_t *target) {
    enum { CALL = 0xe8, JUMP = 0xe9, SHORT_JUMP = 0xeb };
    const uint8_t *end = piece.end;
    if (end - piece.start >= 2 && end[-2] == SHORT_JUMP && end + (int8_t)end[-1] == target)
        return true;
    return end - piece.start >= 5 && (end[-5] == CALL || end[-5] == JUMP) &&
           near_target(end) == target;
}

/* Where the conditional branch goes that the last bytes look like, or NULL. */
static const uint8_t *conditional_target(const uint8_t *start, const uint8_t *end) {
    if (end - start >= 6 && end[-6] == 0x0f && end[-5] >> 4 == 8) return near_target(end);
    return end - start >= 2 && end[-2] >> 4 == 7 ? end + (int8_t)end[-1] : NULL;
}

/* Whether the code at `start` may soon end with a conditional branch that leads to `other`. */
static bool may_lead_to(const uint8_t *start, const uint8_t *other, struct code_range code) {
    if (start < code.start || start >= code.end) return false;
    for (const uint8_t *end = start; end <= start + LONGEST_SUCCESSOR && end <= code.end; end++) {
        const uint8_t *target = conditional_target(start, end);
        if (target && (target == other || end == other)) return true;
    }
    return false;
}

bool branches_cannot_merge(struct code_range piece, const uint8_t *target, struct code_range code) {
    const uint8_t *taken = conditional_target(piece.start, piece.end);
    return taken && (target == taken || target == piece.end) &&
           !branches_always_to(piece, target) && !may_lead_to(taken, piece.end, code) &&
           !may_lead_to(piece.end, taken, code);
}

#else

bool branches_always_to(struct code_range piece, const uint8_t *target) {
    (void)target;
    return piece.end > piece.start &&
           (((const uint32_t *)piece.end)[-1] >> 26) % 32 == 5; /* b, bl */
}

bool branches_cannot_merge(struct code_range piece, const uint8_t *target, struct code_range code) {
    (void)piece, (void)target, (void)code;
    return false;
}

#endif
