/* The core links a block to the next by overwriting the request in its stub. Here the block's own
 * jump is aimed at the next block instead, if it can reach that far. */
#include "counters/sim/valgrind/tool/x86_64/assembler.h"
#include "counters/sim/valgrind/tool/x86_64/block.h"

void VG_(disp_cp_chain_me_to_fastEP)(void);

static const uint8_t *start_of(const uint8_t *target, const void *requested) {
    bool forward = requested == VG_(disp_cp_chain_me_to_fastEP);
    return forward ? target - LibVEX_evCheckSzB(VexArchAMD64) : target;
}

static bool is_near(const uint8_t *request, const uint8_t *start) {
    return start - request < INT32_MAX / 2 && request - start < INT32_MAX / 2;
}

static const struct block_link *link_of(const uint8_t *request) {
    return (const void *)(request + BLOCK_LINK_REQUEST_SIZE);
}

WRAP(VexInvalRange, LibVEX_Chain,
     (VexArch host, VexEndness order, void *place, const void *requested, const void *target)) {
    uint8_t *request = place;
    const uint8_t *start = start_of(target, requested);
    if (!is_near(request, start)) return REAL(LibVEX_Chain)(host, order, place, requested, start);
    assembler_aim(request - link_of(request)->jump_end, start + BLOCK_LINKED_ENTRY);
    return (VexInvalRange){0};
}

WRAP(VexInvalRange, LibVEX_UnChain,
     (VexArch host, VexEndness order, void *place, const void *target, const void *requested)) {
    uint8_t *request = place;
    const uint8_t *start = start_of(target, requested);
    if (!is_near(request, start)) return REAL(LibVEX_UnChain)(host, order, place, start, requested);
    assembler_aim(request - link_of(request)->jump_end, request - link_of(request)->stub_start);
    return (VexInvalRange){0};
}
