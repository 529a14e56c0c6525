/* Follows the system calls that change the program's memory, for the list of its code, for the
 * model, and for --stacks and --data. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/threads.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* The kernel maps above this only when asked to, and records have no room for such an address. */
#define USER_ADDRESS_END (1ULL << 47)

static bool overlaps_simulator(const struct thread *thread, uint64_t start, uint64_t size) {
    return threads_overlap(thread->process, start, size) ||
           counting_overlaps(thread->process, start, size);
}

static void before_change(struct thread *thread, uint64_t start, uint64_t size) {
    if (overlaps_simulator(thread, start, size)) go_native(thread, NATIVE_OVERLAP);
    regions_forget(thread, start, size);
}

static bool discards(uint64_t advice) {
    return advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE ||
           advice == MADV_DONTFORK || advice == MADV_WIPEONFORK;
}

/* The size of a System V segment is not at hand, so all changeable code above it is forgotten. */
static void forget_segment(struct thread *thread, uint64_t start) {
    for (bool more = true; more;) {
        code_lock(thread);
        const struct region *region = regions_find(thread->process, start);
        more = region && !region->code.from_file;
        uint64_t size = more ? region->code.end - start : 0;
        code_unlock(thread);
        regions_forget(thread, start, size);
        start += size;
    }
}

void code_before_call(struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
    switch (number) {
    case SYS_mmap:
        if (r[RDI] >= USER_ADDRESS_END) go_native(thread, NATIVE_OVERLAP);
        if (r[R10] & MAP_FIXED) before_change(thread, r[RDI], r[RSI]);
        if (r[R10] & MAP_FIXED_NOREPLACE && overlaps_simulator(thread, r[RDI], r[RSI]))
            go_native(thread, NATIVE_OVERLAP);
        break;
    case SYS_mremap:
        if (r[R10] & MREMAP_FIXED) before_change(thread, r[R8], r[RDX]);
        before_change(thread, r[RDI], r[RSI]);
        break;
    case SYS_munmap: before_change(thread, r[RDI], r[RSI]); break;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        if ((r[RDX] & (PROT_WRITE | PROT_EXEC)) != PROT_EXEC)
            before_change(thread, r[RDI], r[RSI]);
        else if (overlaps_simulator(thread, r[RDI], r[RSI]))
            go_native(thread, NATIVE_OVERLAP);
        break;
    case SYS_madvise:
        if (discards(r[RDX]) && overlaps_simulator(thread, r[RDI], r[RSI]))
            go_native(thread, NATIVE_OVERLAP);
        break;
    case SYS_shmat:
        if (r[RDX] & SHM_REMAP) go_native(thread, NATIVE_OVERLAP);
        break;
    case SYS_shmdt: forget_segment(thread, r[RDI]); break;
    default: break;
    }
}

static bool has_modules(const struct thread *thread, const struct file_identity *file) {
    uint32_t place = module_index_start(file);
    return cache_next_module(thread->process->cache, file, &place);
}

static void after_mapping_file(struct thread *thread, struct code_region *code) {
    const uint64_t *r = thread->registers;
    struct stat status;
    if (KERNEL(SYS_fstat, r[R8], &status) != 0) return;
    code->file = file_identity_of(&status);
    code->file_offset = r[R9];
    code->from_file = (r[RDX] & (PROT_WRITE | PROT_EXEC)) == PROT_EXEC &&
                      (r[R10] & MAP_TYPE) == MAP_PRIVATE && S_ISREG(status.st_mode) &&
                      status.st_nlink > 0 && r[RSI] < INT32_MAX &&
                      (KERNEL(SYS_fcntl, r[R8], F_GETFL) & O_ACCMODE) == O_RDONLY;
    tell_model(thread,
               has_modules(thread, &code->file) ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE,
               code->start, code->end - code->start);
    heap_set_place(thread, code->start, code->end - code->start, PLACE_UNKNOWN);
    send_mapping(thread, r[RDX] & PROT_EXEC ? MESSAGE_CODE : MESSAGE_DATA, code, (int)r[R8]);
}

static void after_mapping_zeroes(struct thread *thread, uint64_t start, uint64_t size,
                                 uint64_t flags) {
    tell_model(thread, MEMORY_MAPPED_ZEROES, start, size);
    bool transparent = thread->process->settings.always_huge && size >= HUGE_PAGE_BYTES &&
                       !(flags & (MAP_STACK | MAP_SHARED));
    if (transparent || (flags & MAP_HUGETLB)) tell_model(thread, MEMORY_HUGE_PAGES, start, size);
    if (flags & MAP_STACK)
        heap_set_place(thread, start, size, PLACE_STACK);
    else if (thread->profile.allocation.kind)
        heap_set_place(thread, start, size, PLACE_UNKNOWN); /* malloc will hand it out */
    else
        heap_add_block(thread, start, size);
}

static void add_anonymous_code(struct thread *thread, uint64_t start, uint64_t size) {
    struct code_region code = {.start = start, .end = start + round_up(size, PAGE_BYTES)};
    if (size) regions_add(thread, &code, start);
}

static void after_mmap(struct thread *thread) {
    const uint64_t *r = thread->registers;
    struct code_region code = {.start = r[RAX], .end = r[RAX] + round_up(r[RSI], PAGE_BYTES)};
    if (!(r[R10] & MAP_ANONYMOUS)) {
        after_mapping_file(thread, &code);
    } else {
        after_mapping_zeroes(thread, code.start, code.end - code.start, r[R10]);
        if (r[RDX] & PROT_EXEC) send_mapping(thread, MESSAGE_CODE, &code, -1);
    }
    if (r[RDX] & PROT_EXEC) regions_add(thread, &code, code.start);
}

static bool has_memory_limit(void) {
    struct rlimit space = {0}, data = {0};
    KERNEL(SYS_getrlimit, RLIMIT_AS, &space);
    KERNEL(SYS_getrlimit, RLIMIT_DATA, &data);
    return space.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

/* Under a limit, the call may have failed only for our sake. It is then made again, natively. */
static void after_refusal(struct thread *thread, uint64_t number) {
    if (!has_memory_limit()) return;
    thread->registers[RAX] = number;
    thread->rip -= SYSCALL_LENGTH;
    go_native(thread, NATIVE_MEMORY_LIMIT);
}

static void after_memory_call(struct thread *thread, uint64_t number) {
    const uint64_t *r = thread->registers;
    if (number == SYS_brk ? r[RAX] < r[RDI] : r[RAX] == (uint64_t)-ENOMEM)
        after_refusal(thread, number);
    if (is_error(r[RAX])) return;
    switch (number) {
    case SYS_mmap: after_mmap(thread); break;
    case SYS_mremap:
        if (r[RDX] > r[RSI] && !thread->profile.allocation.kind)
            heap_add_block(thread, r[RAX], r[RDX]);
        break;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        if (r[RDX] & PROT_EXEC) add_anonymous_code(thread, r[RDI], r[RSI]);
        break;
    case SYS_madvise:
        if (r[RDX] == MADV_HUGEPAGE) tell_model(thread, MEMORY_HUGE_PAGES, r[RDI], r[RSI]);
        break;
    default: break;
    }
}

/* A write to a file shows in its private mappings too, in every process that has one. */
static void after_open(struct thread *thread, uint64_t fd) {
    struct stat status;
    struct statfs system;
    if (KERNEL(SYS_fstat, fd, &status) != 0 || !S_ISREG(status.st_mode)) return;
    if ((status.st_mode & ALLPERMS) == (S_IRUSR | S_IWUSR) && status.st_size == 0 &&
        KERNEL(SYS_fstatfs, fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
        go_native(thread, NATIVE_PROC_MEM);

    struct file_identity file = file_identity_of(&status);
    if (!has_modules(thread, &file) || !is_followed(thread)) return;
    thread->slot.shared->request.key.file = file;
    request_send(thread, REQUEST_RETIRE);
}

static bool opens_for_writing(uint64_t flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static bool is_memory_call(uint32_t number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mprotect ||
           number == SYS_pkey_mprotect || number == SYS_mremap || number == SYS_madvise ||
           number == SYS_brk || number == SYS_shmat || number == SYS_shmdt;
}

void code_after_call(struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
    if (is_memory_call(number)) after_memory_call(thread, number);
    if (is_error(r[RAX])) return;
    switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_getdents64:
        if (r[RAX]) tell_model(thread, MEMORY_FILLED, r[RSI], r[RAX] < r[RDX] ? r[RAX] : r[RDX]);
        break;
    case SYS_open:
    case SYS_openat:
        if (opens_for_writing(r[number == SYS_open ? RSI : RDX])) after_open(thread, r[RAX]);
        break;
    case SYS_creat:
    case SYS_openat2:
    case SYS_open_by_handle_at:
        if (opens_for_writing(KERNEL(SYS_fcntl, r[RAX], F_GETFL))) after_open(thread, r[RAX]);
        break;
    default: break;
    }
}
