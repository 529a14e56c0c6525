/* A translation depends only on the block's address and bytes and on the run's options. Its code
 * can lie anywhere, and what it refers to is in the tool, at a fixed address. */
#include "counters/sim/valgrind/tool/instrumentation/instrumentation.h"

#include <sys/mman.h>

#include "counters/sim/valgrind/tool/instrumentation/store.h"
#include "counters/sim/valgrind/tool/machine.h"

static struct store store;
static bool within_functions;

/* The block that is being translated. */
static struct {
    VexGuestExtents *extents;
    Bool (*may_enter)(void *, Addr);
    struct code_range code;
    bool decoded; /* an unknown instruction ends a block without being among its bytes */
} current;

static void on_mprotect(Addr start, SizeT size, Bool readable, Bool writable, Bool executable) {
    (void)readable;
    /* The core forgets code only when it stops being executable. */
    if (writable && executable) VG_(discard_translations)(start, size, "papitree");
}

void translations_init(const char *store_path, bool sampling) {
    within_functions = sampling;
    store.memory = machine_map_file(store_path, PROT_READ | PROT_WRITE, &store.size);
    if (!store.memory) store.size = 0;
    VG_(track_change_mem_mprotect)(on_mprotect);
    /* Runtimes take faults on purpose, and then need every register. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;
}

void translations_stop_sharing(void) {
    if (store.memory) KERNEL(munmap, (long)store.memory, (long)store.size);
    store = (struct store){0};
}

/* Compilers that never have code writable and executable at once map an anonymous file twice. */
static bool is_fixed_code(const NSegment *segment) {
    if (segment->kind != SkFileC || !segment->hasR || segment->hasW) return false;
    const char *name = VG_(am_get_filename)(segment);
    return name && !VG_STREQN(7, name, "/memfd:") && !VG_STREQN(9, name, "/dev/shm/");
}

static VexTranslateResult reuse(VexTranslateArgs *request, const struct translation *found) {
    VexGuestExtents *extents = request->guest_extents;
    extents->n_used = found->extent_count;
    for (int i = 0; i < found->extent_count; i++) {
        extents->base[i] = (Addr)(found->address + found->extents[i].offset);
        extents->len[i] = found->extents[i].size;
    }
    VG_(memcpy)(request->host_bytes, found->host, found->host_size);
    *request->host_bytes_used = found->host_size;
    return (VexTranslateResult){
        .status = VexTransOK, .offs_profInc = -1, .n_guest_instrs = found->instructions};
}

static void share(const VexTranslateArgs *request, unsigned instructions) {
    const VexGuestExtents *extents = request->guest_extents;
    struct translation translation = {.address = request->guest_bytes,
                                      .extent_count = extents->n_used,
                                      .instructions = instructions,
                                      .host_size = *request->host_bytes_used,
                                      .host = request->host_bytes};
    for (int i = 0; i < extents->n_used; i++)
        translation.extents[i] =
            (struct extent){(int32_t)(extents->base[i] - extents->base[0]), extents->len[i]};
    store_add(&store, &translation, current.code);
}

static bool is_within_reach(Addr address) {
    Addr distance = address - current.extents->base[0];
    return address >= (Addr)current.code.start && address < (Addr)current.code.end &&
           distance == (Addr)(int32_t)distance;
}

/* Whether a block may run on into the target of a jump. It stays within its mapping, so that all
 * of it is equally fixed. A sample's position is the start of a block, which then must not run on
 * into another function. */
static Bool may_enter(void *closure, Addr target) {
    int last = current.extents->n_used - 1;
    Addr end = current.extents->base[last] + current.extents->len[last];
    return is_within_reach(target) &&
           !(within_functions && machine_jumps_to(current.extents->base[last], end, target)) &&
           current.may_enter(closure, target);
}

static IRSB *note_ending(IRSB *block) {
    current.decoded = block->jumpkind != Ijk_NoDecode;
    return block;
}

WRAP(VexTranslateResult, LibVEX_Translate, (VexTranslateArgs * request)) {
    const NSegment *segment = VG_(am_find_nsegment)(request->guest_bytes_addr);
    bool fixed = is_fixed_code(segment);
    bool shared = fixed && !request->preamble_function && request->disp_cp_xindir;
    current.code = (struct code_range){(uint8_t *)segment->start, (uint8_t *)segment->end + 1};
    struct translation found;
    if (shared && store_find(&store, request->guest_bytes, current.code, &found))
        return reuse(request, &found);

    if (MACHINE_CODE_CHANGES_UNANNOUNCED) VG_(clo_smc_check) = fixed ? Vg_SmcAllNonFile : Vg_SmcAll;
    current.extents = request->guest_extents;
    current.may_enter = request->chase_into_ok;
    request->chase_into_ok = may_enter;
    request->finaltidy = note_ending;
    VexTranslateResult result = REAL(LibVEX_Translate)(request);
    if (result.status != VexTransOK) return result;
    if (shared && current.decoded && result.n_sc_extents == 0)
        share(request, result.n_guest_instrs);
    return result;
}
