#include "counters/sim/translator/runtime/syscalls/syscalls.h"

#include <asm/prctl.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "counters/sim/translator/runtime/code/code.h"
#include "counters/sim/translator/runtime/counting/counting.h"
#include "counters/sim/translator/runtime/entry.h"
#include "counters/sim/translator/runtime/go_native.h"
#include "counters/sim/translator/runtime/leaving/leaving.h"
#include "counters/sim/translator/runtime/profile/profile.h"
#include "counters/sim/translator/runtime/signals/signals.h"
#include "counters/sim/translator/runtime/syscalls/spawn.h"

enum {
    X32_BIT = 0x40000000,
    ENABLE_SHADOW_STACK = 0x5001, /* ARCH_SHSTK_ENABLE */
    SET_CPUID = 0x1012,           /* ARCH_SET_CPUID */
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
        if (first && first != (uint32_t)thread->life.pid) return NATIVE_NONE;
        return check_limit((uint32_t)r[RSI], r[RDX]);
    case SYS_rseq: return only_if(r[RDI] && (uint32_t)r[R10] != GLIBC_RSEQ_SIGNATURE, NATIVE_RSEQ);
    default: return only_if(number >> 30 == X32_BIT >> 30, NATIVE_SPECIAL_INSTRUCTION);
    }
}

static void after_success(struct thread *thread, uint32_t number) {
    const uint64_t *r = thread->registers;
    if (number == SYS_arch_prctl && (uint32_t)r[RDI] == ARCH_SET_FS) thread->fs_base = r[RSI];
    if (number == SYS_rseq) note_rseq_area(thread, r[RDX] & RSEQ_UNREGISTER ? 0 : r[RDI]);
}

static bool emulated(struct thread *thread, long result) {
    thread->registers[RAX] = (uint64_t)result;
    step_past_call(thread);
    return true;
}

/* A thread that leaves waits for these calls to end, and never wakes them: a wake-up would outlive
 * an exec, and is chosen by the sleeper's mask. */
static bool must_not_be_woken(uint32_t number) {
    return number == SYS_execve || number == SYS_execveat || number == SYS_exit_group ||
           number == SYS_rt_sigprocmask;
}

static bool pass_to_kernel(struct thread *thread, uint32_t number) {
    code_before_call(thread, number);
    thread->signals.call = number;
    if (!must_not_be_woken(number)) STORE_RELEASE(thread->life.phase, PHASE_IN_SYSCALL);
    bool done = program_syscall(thread);
    __atomic_store_n(&thread->life.phase, PHASE_RUNNING, __ATOMIC_SEQ_CST);
    if (done) {
        step_past_call(thread);
        signals_after_call(thread);
    }
    uint32_t reason = __atomic_load_n(&thread->group->leaving.reason, __ATOMIC_SEQ_CST);
    if (reason) leave_at_call(thread, reason);
    /* papitree has moved the thread to syscall_kicked, as it let go. */
    if (!done && !thread->pending) leave_at_call(thread, NATIVE_LET_GO);
    if (!done) return false;

    code_after_call(thread, number);
    if (!is_error(thread->registers[RAX])) after_success(thread, number);
    return true;
}

static void before_end_of_program(struct thread *thread) {
    if (!thread->calls.vforked) heap_send_totals(thread);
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
        if (thread->life.tid == thread->life.pid) before_end_of_program(thread);
        exit_thread(thread);
        return false;
    case SYS_exit_group:
    case SYS_execve:
    case SYS_execveat: before_end_of_program(thread); break;
    case SYS_arch_prctl:
        if ((uint32_t)thread->registers[RDI] == SET_CPUID) learn_xsave_sizes(thread->process);
        break;
    default: break;
    }
    return pass_to_kernel(thread, number);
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
        advance_cursor(thread, (struct lag){.instructions = -1});
        if (reason) go_native(thread, reason);
        return;
    }
    journal_flush_before_call(thread);
    if (make_call(thread, number)) thread->resume = resume;
}
