/* The program's system calls. Nearly all go straight to the kernel, whatever their number. The
 * rest change its code, its signals or its threads, or would not work with the simulator there. */
#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "counters/sim/translator/runtime/runtime.h"

enum {
    X32_BIT = 0x40000000,
    ENABLE_SHADOW_STACK = 0x5001, /* ARCH_SHSTK_ENABLE */
    GLIBC_RSEQ_SIGNATURE = 0x53053053,
    RSEQ_CS_OFFSET = 8,
    RSEQ_UNREGISTER = 1,
};

static enum native_reason check_limit(uint32_t resource, uint64_t address) {
    if ((resource != RLIMIT_AS && resource != RLIMIT_DATA) ||
        !is_readable(address, sizeof(struct rlimit)))
        return NATIVE_NONE;
    uint64_t least = resource == RLIMIT_AS ? LEAST_ADDRESS_LIMIT : LEAST_DATA_LIMIT;
    return ((const struct rlimit *)address)->rlim_cur < least ? NATIVE_MEMORY_LIMIT : NATIVE_NONE;
}

static enum native_reason only_if(bool condition, enum native_reason reason) {
    return condition ? reason : NATIVE_NONE;
}

/* A filter would see our own system calls too. libseccomp probes with calls that install none. */
static enum native_reason reason_to_leave(const struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
    uint32_t first = (uint32_t)r[RDI];
    switch (number) {
    case SYS_arch_prctl:
        if (first == ENABLE_SHADOW_STACK) return NATIVE_SHADOW_STACK;
        return only_if(first == ARCH_SET_GS || first == ARCH_GET_GS, NATIVE_GS);
    case SYS_prctl:
        return only_if((first == PR_SET_SECCOMP && (r[RSI] == SECCOMP_MODE_STRICT || r[RDX])) ||
                           (first == PR_SET_SYSCALL_USER_DISPATCH && r[RSI]),
                       NATIVE_SECCOMP);
    case SYS_seccomp:
        return only_if((first == SECCOMP_SET_MODE_STRICT && !(uint32_t)r[RSI]) ||
                           (first == SECCOMP_SET_MODE_FILTER && r[RDX]),
                       NATIVE_SECCOMP);
    case SYS_mlockall: return NATIVE_MLOCKALL;
    case SYS_setrlimit: return check_limit(first, r[RSI]);
    case SYS_prlimit64:
        if (first && first != (uint32_t)KERNEL(SYS_getpid)) return NATIVE_NONE;
        return check_limit((uint32_t)r[RSI], r[RDX]);
    case SYS_rseq: return only_if(r[RDI] && (uint32_t)r[R10] != GLIBC_RSEQ_SIGNATURE, NATIVE_RSEQ);
    default: return only_if(number >> 30 == X32_BIT >> 30, NATIVE_SPECIAL_INSTRUCTION);
    }
}

static bool opens_for_writing(uint64_t flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

static void after_success(struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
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
    case SYS_arch_prctl:
        if ((uint32_t)r[RDI] == ARCH_SET_FS) thread->fs_base = r[RSI];
        break;
    case SYS_rseq:
        thread->rseq_cs = r[RDX] & RSEQ_UNREGISTER ? NULL : (uint64_t *)(r[RDI] + RSEQ_CS_OFFSET);
        break;
    default: break;
    }
}

static bool is_memory_call(uint32_t number) {
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mprotect ||
           number == SYS_pkey_mprotect || number == SYS_mremap || number == SYS_madvise ||
           number == SYS_brk || number == SYS_shmat || number == SYS_shmdt;
}

void step_past_call(struct thread *thread) {
    thread->rip += SYSCALL_LENGTH;
    thread->registers[RCX] = thread->rip;
    thread->registers[R11] = thread->flags;
}

static bool emulated(struct thread *thread, long result) {
    thread->registers[RAX] = (uint64_t)result;
    step_past_call(thread);
    return true;
}

static bool pass_to_kernel(struct thread *thread, uint32_t number) {
    if (is_memory_call(number)) before_memory_call(thread);
    STORE_RELEASE(thread->phase, PHASE_IN_SYSCALL);
    bool done = program_syscall(thread);
    __atomic_store_n(&thread->phase, PHASE_RUNNING, __ATOMIC_SEQ_CST);
    if (done) step_past_call(thread);
    if (done && thread->pending && thread->held.ended_syscall) note_temporary_mask(thread, number);
    uint32_t leaving = LOAD_ACQUIRE(thread->group->leaving);
    if (leaving) go_native_at_once(thread, leaving);
    if (!done) return false;

    if (is_memory_call(number))
        after_memory_call(thread, number);
    else if (!is_error(thread->registers[RAX]))
        after_success(thread, number);
    return true;
}

static bool make_call(struct thread *thread, uint32_t number) {
    switch (number) {
    case SYS_rt_sigaction: return emulated(thread, emulate_sigaction(thread));
    case SYS_sigaltstack: return emulated(thread, emulate_sigaltstack(thread));
    case SYS_rt_sigreturn: emulate_sigreturn(thread); return false;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork: return spawn(thread);
    case SYS_exit:
        if (thread->group == &thread->own_group) heap_send_totals(thread);
        thread_exit(thread);
        return false;
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat: heap_send_totals(thread); return pass_to_kernel(thread, number);
    default: return pass_to_kernel(thread, number);
    }
}

/* Until the call is made, the program stands at its instruction, from where a signal's handler or
 * native code goes on. */
void handle_syscall(struct thread *thread) {
    uint32_t number = (uint32_t)thread->registers[RAX];
    uint64_t resume = thread->resume;
    thread->rip = thread->target - SYSCALL_LENGTH;
    thread->resume = 0;
    enum native_reason reason = reason_to_leave(thread, number);
    if (reason || LOAD_ACQUIRE(thread->pending)) {
        thread->cursor += cursor_step((struct lead){.instructions = -1});
        if (reason) go_native(thread, reason);
        return;
    }
    journal_flush(thread);
    model_thread_waits(thread->model);
    if (make_call(thread, number)) thread->resume = resume;
}
