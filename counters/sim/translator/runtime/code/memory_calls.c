/* Follows the system calls that change the program's memory, for the list of its code, for the
 * model, and for --stacks and --data. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/uio.h>

#include "counters/sim/translator/runtime/code/within.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/slot/slot.h"
#include "counters/sim/translator/runtime/threads/threads.h"

/* What older headers lack. */
enum { CALL_PROCESS_MADVISE = 440, ADVICE_DONTNEED_LOCKED = 24, ADVICE_GUARD_INSTALL = 102 };

/* mmap's arguments. munmap, mprotect, mremap and madvise also start with a range. */
struct mmap_call {
    uint64_t address, size, protection, flags, fd, offset;
};

static struct mmap_call mmap_call_of(const struct thread *thread) {
    return (struct mmap_call){call_argument(thread, 0), call_argument(thread, 1),
                              call_argument(thread, 2), call_argument(thread, 3),
                              call_argument(thread, 4), call_argument(thread, 5)};
}

static bool keeps_code_as_it_is(uint64_t protection) {
    return (protection & (PROT_WRITE | PROT_EXEC)) == PROT_EXEC;
}

/* ---- Before the call ---- */

static void leave_if_simulator_is_in(struct thread *thread, uint64_t start, uint64_t size) {
    if (threads_overlap(thread->process, start, size) ||
        counting_overlaps(thread->process, start, size) ||
        heap_overlaps(thread->process, start, size))
        go_native(thread, NATIVE_OVERLAP);
}

static void before_change(struct thread *thread, uint64_t start, uint64_t size) {
    leave_if_simulator_is_in(thread, start, size);
    executables_forget(thread, start, size);
    writers_forget_memory(thread, start, size);
}

/* Discarded pages of a module come back the same, and changeable code is compared anyway. */
static void before_advice(struct thread *thread, uint64_t start, uint64_t size, uint32_t advice) {
    switch (advice) {
    case MADV_DONTFORK:
    case ADVICE_GUARD_INSTALL: before_change(thread, start, size); break;
    case MADV_DONTNEED:
    case ADVICE_DONTNEED_LOCKED:
    case MADV_FREE:
    case MADV_REMOVE:
    case MADV_WIPEONFORK: leave_if_simulator_is_in(thread, start, size); break;
    default: break;
    }
}

/* From Linux 6.13 it takes any advice, but only if the process is the caller's own. */
static void before_process_madvise(struct thread *thread) {
    const struct iovec *ranges = (const struct iovec *)call_argument(thread, 1);
    uint64_t count = call_argument(thread, 2);
    if (count > UIO_MAXIOV || !is_readable((uintptr_t)ranges, count * sizeof *ranges)) return;
    for (const struct iovec *range = ranges; range < ranges + count; range++)
        before_advice(thread, (uintptr_t)range->iov_base, range->iov_len,
                      (uint32_t)call_argument(thread, 3));
}

/* 0 if there is no such System V segment. */
static uint64_t segment_size(uint64_t id) {
    struct shmid_ds segment;
    return KERNEL(SYS_shmctl, id, IPC_STAT, &segment) == 0 ? segment.shm_segsz : 0;
}

/* shmdt doesn't say which segment it is, so all the changeable code from there on is forgotten. */
static void before_shmdt(struct thread *thread, uint64_t start) {
    code_lock(thread);
    const struct executable *executable = executables_find(thread->process, start);
    uint64_t size = executable && !executable->code.from_file ? executable->code.end - start : 0;
    code_unlock(thread);
    executables_forget(thread, start, size);
}

/* MAP_FIXED_NOREPLACE needs no care: on the simulator's memory it fails with EEXIST, as it would if
 * ASLR had put a library there. */
void code_before_call(struct thread *thread, uint32_t number) {
    struct mmap_call call = mmap_call_of(thread);
    switch (number) {
    case SYS_mmap:
        if ((call.flags & MAP_FIXED) && !(call.flags & MAP_FIXED_NOREPLACE))
            before_change(thread, call.address, call.size);
        break;
    case SYS_mremap:
        if (call.flags & MREMAP_FIXED)
            before_change(thread, call_argument(thread, 4), call_argument(thread, 2));
        before_change(thread, call.address, call.size);
        break;
    case SYS_munmap: before_change(thread, call.address, call.size); break;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        if (keeps_code_as_it_is(call.protection))
            leave_if_simulator_is_in(thread, call.address, call.size);
        else
            before_change(thread, call.address, call.size);
        break;
    case SYS_madvise:
        before_advice(thread, call.address, call.size, (uint32_t)call_argument(thread, 2));
        break;
    case CALL_PROCESS_MADVISE: before_process_madvise(thread); break;
    case SYS_shmat:
        if (call_argument(thread, 2) & SHM_REMAP)
            before_change(thread, call_argument(thread, 1) & -PAGE_BYTES,
                          segment_size(call_argument(thread, 0)));
        break;
    case SYS_shmdt: before_shmdt(thread, call.address); break;
    default: writers_before_call(thread, number);
    }
}

/* ---- After it ---- */

void code_add_at_exec(struct thread *thread, const struct code_region *code) {
    bool used = cache_knows_file(thread->process->cache, &code->file);
    if (code->from_file)
        tell_model(thread, used ? MEMORY_MAPPED_USED_FILE : MEMORY_MAPPED_FILE, code->file_start,
                   code->file_end - code->file_start);
    executables_add(thread, code, code->start);
}

/* Returns whether the start of it was not known to be code. */
static bool add_code(struct thread *thread, const struct code_region *code, uint64_t protection) {
    if (!(protection & PROT_READ) && !(protection & PROT_WRITE)) {
        code_lock(thread);
        thread->process->code.has_execute_only = true;
        tables_invalidate(thread, code->start, code->end);
        code_unlock(thread);
    }
    return executables_add(thread, code, code->start);
}

/* A descriptor that came from outside the run, or from io_uring, is first seen here. */
static void after_mapping_file(struct thread *thread, struct mmap_call call,
                               struct code_region *code) {
    struct stat status;
    if (KERNEL(SYS_fstat, call.fd, &status) != 0) return;
    bool private = (call.flags & MAP_TYPE) == MAP_PRIVATE;
    bool writable = (!private || (call.protection & PROT_EXEC)) &&
                    (KERNEL(SYS_fcntl, call.fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    if (writable) note_writer(thread, &status);
    code->file = file_identity_of(&status);
    code->file_offset = call.offset;
    code->from_file = keeps_code_as_it_is(call.protection) && private && !writable &&
                      S_ISREG(status.st_mode) && status.st_nlink > 0 && call.size < INT32_MAX;
    heap_set_place(thread, code->start, code->end - code->start, PLACE_UNKNOWN);
    send_mapping(thread, call.protection & PROT_EXEC ? MESSAGE_CODE : MESSAGE_DATA, code,
                 (int)call.fd);
}

static void after_mapping_zeroes(struct thread *thread, uint64_t start, uint64_t size,
                                 uint64_t flags) {
    if (flags & MAP_STACK)
        heap_set_place(thread, start, size, PLACE_STACK);
    else if (thread->profile.allocation.kind)
        heap_set_place(thread, start, size, PLACE_UNKNOWN); /* malloc will hand it out */
    else
        heap_add_block(thread, start, size);
}

/* Another thread may have added the code that was here to the list again, between our forgetting it
 * and its unmapping. */
static void after_new_mapping(struct thread *thread, uint64_t size) {
    if (call_result(thread) + size > USER_ADDRESS_END) go_native(thread, NATIVE_OVERLAP);
    executables_forget(thread, call_result(thread), size);
}

/* With five-level paging, any hint above 47 bits gets an address up there, even one such as PyPy's
 * that can't be followed. The program then has no claim to any address, and gets a low one. */
static void move_below_47_bits(struct thread *thread, struct mmap_call call) {
    uint64_t high = call_result(thread);
    if (high + call.size <= USER_ADDRESS_END || high == (call.address & -PAGE_BYTES)) return;
    uint64_t low =
        KERNEL(SYS_mmap, 0, call.size, call.protection, call.flags, call.fd, call.offset);
    if (is_error(low)) return;
    KERNEL(SYS_munmap, high, call.size);
    set_call_result(thread, low);
}

static void after_mmap(struct thread *thread, struct mmap_call call) {
    move_below_47_bits(thread, call);
    uint64_t start = call_result(thread);
    struct code_region code = {.start = start, .end = start + round_up(call.size, PAGE_BYTES)};
    after_new_mapping(thread, call.size);
    if (!(call.flags & MAP_ANONYMOUS)) {
        after_mapping_file(thread, call, &code);
    } else {
        after_mapping_zeroes(thread, start, code.end - start, call.flags);
        if (call.protection & PROT_EXEC) send_mapping(thread, MESSAGE_CODE, &code, -1);
    }
    if (call.protection & PROT_EXEC) add_code(thread, &code, call.protection);
}

static void after_mprotect(struct thread *thread, struct mmap_call call) {
    struct code_region code = {.start = call.address,
                               .end = call.address + round_up(call.size, PAGE_BYTES)};
    if (!(call.protection & PROT_EXEC))
        executables_forget(thread, call.address, call.size); /* as in after_new_mapping */
    else if (call.size && add_code(thread, &code, call.protection))
        send_mapping(thread, MESSAGE_CODE, &code, -1);
}

static void after_mremap(struct thread *thread, struct mmap_call old, uint64_t size) {
    after_new_mapping(thread, size);
    heap_move_block(thread, old.address, old.size, call_result(thread), size);
}

static void after_shmat(struct thread *thread, uint64_t size) {
    after_new_mapping(thread, size);
    after_mapping_zeroes(thread, call_result(thread), size, MAP_SHARED);
}

static bool was_refused_memory(const struct thread *thread, uint32_t number) {
    switch (number) {
    case SYS_brk: return call_result(thread) < call_argument(thread, 0);
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_mremap:
    case SYS_madvise:
    case SYS_shmat: return call_result(thread) == (uint64_t)-ENOMEM;
    default: return false;
    }
}

/* Under a limit, the call may have failed only for our sake. It is then made again, natively. */
static void after_refusal(struct thread *thread, uint32_t number) {
    struct rlimit space = {0}, data = {0};
    KERNEL(SYS_getrlimit, RLIMIT_AS, &space);
    KERNEL(SYS_getrlimit, RLIMIT_DATA, &data);
    if (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY) return;
    set_call_result(thread, number);
    thread->rip -= SYSCALL_LENGTH;
    go_native(thread, NATIVE_MEMORY_LIMIT);
}

void code_after_call(struct thread *thread, uint32_t number) {
    if (was_refused_memory(thread, number)) after_refusal(thread, number);
    if (is_error(call_result(thread))) return;
    struct mmap_call call = mmap_call_of(thread);
    switch (number) {
    case SYS_mmap: after_mmap(thread, call); break;
    case SYS_mremap: after_mremap(thread, call, call_argument(thread, 2)); break;
    case SYS_shmat: after_shmat(thread, segment_size(call_argument(thread, 0))); break;
    case SYS_mprotect:
    case SYS_pkey_mprotect: after_mprotect(thread, call); break;
    default: break;
    }
    writers_after_success(thread, number);
    counting_after_call(thread, number);
}
