#include "counters/sim/channel/task/call_effects.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { MAX_ERRNO = 4095, PAGE_LENGTH = 4096, HUGE_PAGE_LENGTH = 2 << 20 };

static const uint64_t segment_mark = 1ULL << 63; /* sets a shmid apart from any file */

static bool has_failed(const struct finished_call *call) {
    return call->result >= (uint64_t)-MAX_ERRNO;
}

static uint64_t whole_pages(uint64_t size) {
    return (size + PAGE_LENGTH - 1) / PAGE_LENGTH * PAGE_LENGTH;
}

bool call_maps_file(const struct finished_call *call) {
    return call->number == SYS_mmap && !has_failed(call) && !(call->arguments[3] & MAP_ANONYMOUS);
}

bool call_attaches_segment(const struct finished_call *call) {
    return call->number == SYS_shmat && !has_failed(call);
}

/* Each shared mapping of /dev/zero is new memory. */
uint64_t call_file_number(uint32_t mode, uint64_t device, uint64_t inode) {
    return S_ISCHR(mode) ? 0 : device << 32 ^ inode;
}

uint64_t call_segment_number(uint32_t shmid) {
    return segment_mark | shmid;
}

static struct memory_change shared(const struct finished_call *call, uint64_t size, uint64_t object,
                                   uint64_t offset) {
    return (struct memory_change){.event = MEMORY_SHARED,
                                  .start = call->result,
                                  .size = whole_pages(size),
                                  .object = object,
                                  .offset = offset};
}

static struct memory_change change(enum model_memory_event event, uint64_t start, uint64_t size) {
    return (struct memory_change){.event = event, .start = start, .size = size};
}

static size_t mmap_effects(const struct finished_call *call, struct memory_change *changes) {
    uint64_t start = call->result, size = whole_pages(call->arguments[1]),
             flags = call->arguments[3];
    if (call_maps_file(call)) {
        changes[0] =
            change(call->file_was_used ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE, start, size);
        return 1;
    }
    bool transparent =
        call->always_huge && size >= HUGE_PAGE_LENGTH && !(flags & (MAP_STACK | MAP_SHARED));
    changes[0] = change(MEMORY_MAPPED_ZEROES, start, size);
    changes[1] = change(MEMORY_HUGE_PAGES, start, size);
    return transparent || (flags & MAP_HUGETLB) ? 2 : 1;
}

size_t call_effects(const struct finished_call *call,
                    struct memory_change changes[MAX_CALL_EFFECTS]) {
    const uint64_t *arguments = call->arguments;
    if (has_failed(call)) return 0;
    switch (call->number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
    case SYS_getdents64:
        /* With MSG_TRUNC, recvfrom returns more than the buffer holds. */
        changes[0] = change(MEMORY_FILLED, arguments[1],
                            call->result < arguments[2] ? call->result : arguments[2]);
        return changes[0].size > 0;
    case SYS_mmap: {
        size_t count = mmap_effects(call, changes);
        changes[count] = shared(call, arguments[1], call->file, arguments[5]);
        return count + ((arguments[3] & MAP_SHARED) != 0);
    }
    case SYS_shmat:
        changes[0] =
            shared(call, call->segment_size, call_segment_number((uint32_t)arguments[0]), 0);
        return 1;
    case SYS_mremap:
        changes[0] = (struct memory_change){.event = MEMORY_REMAPPED,
                                            .start = call->result,
                                            .size = whole_pages(arguments[2]),
                                            .old_start = arguments[0],
                                            .old_size = whole_pages(arguments[1])};
        return 1;
    case SYS_madvise:
        changes[0] = change(arguments[2] == MADV_HUGEPAGE ? MEMORY_HUGE_PAGES : MEMORY_RELEASED,
                            arguments[0], arguments[1]);
        return arguments[2] == MADV_HUGEPAGE || arguments[2] == MADV_DONTNEED;
    case SYS_brk: changes[0] = change(MEMORY_HEAP_END, call->result, 1); return 1;
    default: return 0;
    }
}
