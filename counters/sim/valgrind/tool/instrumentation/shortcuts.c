/* Work of Valgrind's that a simulator can do without, or do faster. */
#include <sys/mman.h>

#include "counters/sim/valgrind/tool/machine.h"

/* Reading symbols would be most of a short program's cost, and papitree names functions itself. */
WRAP(ULong, vgPlain_di_notify_mmap, (Addr start, Bool allow_tool, Int fd)) {
    (void)start, (void)allow_tool, (void)fd;
    return 0;
}

/* The translator checks its own work twice for each block, which is a sixth of its time. */
WRAP(void, sanityCheckIRSB, (const IRSB *block, const HChar *caller, Bool flat, IRType word)) {
    (void)block, (void)caller, (void)flat, (void)word;
}

/* Page faults on the tables of translations are half of a short process's cost, and TLB misses on
 * the translations slow a long one. */
WRAP(SysRes, vgPlain_am_mmap_anon_float_valgrind, (SizeT size)) {
    enum { HEAP_BLOCK = 4 << 20 };
    SysRes result = REAL(vgPlain_am_mmap_anon_float_valgrind)(size);
    if (!sr_isError(result) && size > HEAP_BLOCK)
        KERNEL(madvise, (long)sr_Res(result), (long)size, MADV_HUGEPAGE);
    return result;
}

/* A bit for each byte of code, which addresses 4 MiB apart share: set if a block started there. */
enum { START_WORDS = 1 << 16 };
static uint64_t block_starts[START_WORDS];

WRAP(Bool, vgPlain_translate,
     (ThreadId tid, Addr address, Bool debugging, Int verbosity, ULong blocks_done,
      Bool may_redirect)) {
    block_starts[address / 64 % START_WORDS] |= 1ULL << address % 64;
    return REAL(vgPlain_translate)(tid, address, debugging, verbosity, blocks_done, may_redirect);
}

/* The core learns that a block is new by searching every one of its tables. */
WRAP(Bool, vgPlain_search_transtab,
     (Addr * code, void *sector, void *entry, Addr address, Bool remember)) {
    return (block_starts[address / 64 % START_WORDS] >> address % 64 & 1) &&
           REAL(vgPlain_search_transtab)(code, sector, entry, address, remember);
}

/* The core's own goes a byte at a time unless both ends are aligned. */
WRAP(void *, vgPlain_memcpy, (void *to, const void *from, SizeT size)) {
    typedef char chunk __attribute__((vector_size(16), aligned(1)));
    char *bytes = to;
    const char *source = from;
    if (size < sizeof(chunk)) return REAL(vgPlain_memcpy)(to, from, size);
    size_t last = size - sizeof(chunk);
    for (size_t at = 0; at < last; at += sizeof(chunk))
        *(chunk *)(bytes + at) = *(const chunk *)(source + at);
    *(chunk *)(bytes + last) = *(const chunk *)(source + last);
    return to;
}
