/* A translation depends only on the block's address and bytes and on the run's options. Its code
 * can lie anywhere, and what it refers to is in the tool, at a fixed address. */
#include "counters/sim/tool/translations.h"

#include <sys/mman.h>

#include "counters/sim/tool/machine.h"
#include "counters/sim/tool/store.h"

static struct store store;

static void on_mprotect(Addr start, SizeT size, Bool readable, Bool writable, Bool executable) {
    (void)readable;
    /* The core forgets code only when it stops being executable. */
    if (writable && executable) VG_(discard_translations)(start, size, "papitree");
}

void translations_init(const char *store_path) {
    store.memory = machine_map_file(store_path, PROT_READ | PROT_WRITE, &store.size);
    if (!store.memory) store.size = 0;
    VG_(track_change_mem_mprotect)(on_mprotect);
    /* Generated code often takes faults on purpose, and then needs every register. */
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdAllregsAtMemAccess;
    VG_(clo_px_file_backed) = VexRegUpdUnwindregsAtMemAccess;
}

void translations_stop_sharing(void) {
    if (store.memory) KERNEL(munmap, (long)store.memory, (long)store.size);
    store = (struct store){0};
}

/* Compilers that never have code writable and executable at once map an anonymous file twice. */
static bool is_fixed_code(const NSegment *segment) {
    if (!segment || segment->kind != SkFileC || !segment->hasR || segment->hasW) return false;
    const char *name = VG_(am_get_filename)(segment);
    return name && !VG_STREQN(7, name, "/memfd:") && !VG_STREQN(9, name, "/dev/shm/");
}

static VexTranslateResult reuse(VexTranslateArgs *request, const struct translation *found) {
    *request->guest_extents =
        (VexGuestExtents){.base = {found->address}, .len = {found->guest_size}, .n_used = 1};
    VG_(memcpy)(request->host_bytes, found->host, found->host_size);
    *request->host_bytes_used = found->host_size;
    return (VexTranslateResult){
        .status = VexTransOK, .offs_profInc = -1, .n_guest_instrs = found->instructions};
}

/* An instruction that can't be decoded ends a block without being among its bytes. */
static bool decoded;

static IRSB *note_ending(IRSB *block) {
    decoded = block->jumpkind != Ijk_NoDecode;
    return block;
}

WRAP(VexTranslateResult, LibVEX_Translate, (VexTranslateArgs * request)) {
    Addr address = request->guest_bytes_addr;
    const NSegment *segment = VG_(am_find_nsegment)(address);
    bool fixed = is_fixed_code(segment);
    bool shared = fixed && !request->preamble_function && request->disp_cp_xindir;
    size_t readable = shared ? segment->end + 1 - address : 0;
    struct translation found;
    if (shared && store_find(&store, address, request->guest_bytes, readable, &found))
        return reuse(request, &found);

    if (MACHINE_CODE_CHANGES_UNANNOUNCED) VG_(clo_smc_check) = fixed ? Vg_SmcAllNonFile : Vg_SmcAll;
    request->finaltidy = note_ending;
    VexTranslateResult result = REAL(LibVEX_Translate)(request);
    const VexGuestExtents *extents = request->guest_extents;
    if (shared && result.status == VexTransOK && decoded && extents->n_used == 1 &&
        extents->len[0] <= readable && result.n_sc_extents == 0)
        store_add(&store, &(struct translation){address, request->guest_bytes, request->host_bytes,
                                                extents->len[0], *request->host_bytes_used,
                                                result.n_guest_instrs});
    return result;
}
