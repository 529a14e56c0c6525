#include "counters/sim/translator/join/borrow.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/task_memory.h"
#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/stopped_task.h"

enum stopped_call registers_restart_call(struct user_regs_struct *registers) {
    long error = -(long)registers->rax, number = (long)registers->orig_rax;
    registers->orig_rax = UINT64_MAX;
    enum stopped_call call = error == ERESTARTSYS      ? STOPPED_RESTARTABLE
                             : error == ERESTARTNOINTR ? STOPPED_ALWAYS_RESTARTS
                             : error == ERESTARTNOHAND || error == ERESTART_RESTARTBLOCK
                                 ? STOPPED_FRAGILE
                                 : STOPPED_OUTSIDE_CALL;
    if (number < 0 || call == STOPPED_OUTSIDE_CALL) return STOPPED_OUTSIDE_CALL;
    registers->rax = error == ERESTART_RESTARTBLOCK ? SYS_restart_syscall : (uint64_t)number;
    registers->rip -= SYSCALL_LENGTH;
    return call;
}

/* waitid has no timeout, and a dead leader is not reported while another thread is unreaped. */
int peek_at_stop(pid_t tid) {
    enum { PATIENCE_MS = 10000, LONGEST_PAUSE_US = 1000 };
    uint64_t deadline_ns = after_ms(clock_ns(CLOCK_MONOTONIC), PATIENCE_MS);
    for (unsigned pause_us = 1; clock_ns(CLOCK_MONOTONIC) < deadline_ns;
         pause_us += pause_us < LONGEST_PAUSE_US ? pause_us : 0) {
        siginfo_t info = {0};
        if (waitid(P_PID, (id_t)tid, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0)
            break;
        if (info.si_pid) return info.si_code == CLD_TRAPPED ? info.si_status : 0;
        usleep(pause_us);
    }
    return 0;
}

static bool write_stub(const struct borrowed *borrowed) {
    const struct runtime_entries *entries = runtime_image();
    struct user_regs_struct r = borrowed->registers;
    registers_restart_call(&r);
    struct borrowed_state state = {r.rax,
                                   r.rcx,
                                   r.rdx,
                                   r.rbx,
                                   r.rbp,
                                   r.rsi,
                                   r.rdi,
                                   r.r8,
                                   r.r9,
                                   r.r10,
                                   r.r11,
                                   r.rip,
                                   borrowed->signal_mask};
    uint8_t stub[BOOT_STUB_ROOM];
    size_t size = entries->borrow_stub_end - entries->borrow_stub;
    memcpy(stub, (const char *)entries + entries->borrow_stub, size);
    memcpy(stub + size - sizeof state, &state, sizeof state);
    return task_memory_poke(borrowed->tid, borrowed->stub, stub, size);
}

static bool set_signal_mask(pid_t tid, uint64_t mask) {
    return ptrace(PTRACE_SETSIGMASK, tid, sizeof mask, &mask) == 0;
}

bool borrow_begin(struct borrowed *borrowed, pid_t tid, uint64_t stub) {
    *borrowed = (struct borrowed){.tid = tid, .stub = stub};
    return ptrace(PTRACE_GETREGS, tid, NULL, &borrowed->registers) == 0 &&
           ptrace(PTRACE_GETSIGMASK, tid, sizeof borrowed->signal_mask, &borrowed->signal_mask) ==
               0 &&
           task_memory_peek(tid, stub, borrowed->under_stub, sizeof borrowed->under_stub) &&
           write_stub(borrowed);
}

/* Runs the thread until it leaves the stub's first call. The registers are set before the mask, so
 * that the stub would undo that. */
static long run(struct borrowed *borrowed, struct user_regs_struct registers) {
    pid_t tid = borrowed->tid;
    registers.orig_rax = UINT64_MAX;
    registers.rbp = borrowed->undo_start;
    registers.rbx = borrowed->undo_size;
    if (borrowed->disturbed) return -ESRCH;
    borrowed->disturbed =
        ptrace(PTRACE_SETREGS, tid, NULL, &registers) != 0 || !set_signal_mask(tid, UINT64_MAX);
    for (int stops_in_stub = 0; !borrowed->disturbed && stops_in_stub < 2;) {
        borrowed->disturbed = ptrace(PTRACE_SYSCALL, tid, NULL, NULL) != 0;
        int stop = borrowed->disturbed ? 0 : peek_at_stop(tid);
        borrowed->disturbed = (stop != STOP_AT_SYSCALL && stop != STOP_AT_INTERRUPT) ||
                              ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0;
        stops_in_stub +=
            stop == STOP_AT_SYSCALL && registers.rip == borrowed->stub + SYSCALL_LENGTH;
    }
    return borrowed->disturbed ? -ESRCH : (long)registers.rax;
}

long borrowed_syscall(struct borrowed *borrowed, const uint64_t number_and_arguments[7]) {
    struct user_regs_struct r = borrowed->registers;
    unsigned long long *places[] = {&r.rax, &r.rdi, &r.rsi, &r.rdx, &r.r10, &r.r8, &r.r9};
    for (int i = 0; i < 7; i++) *places[i] = number_and_arguments[i];
    r.rip = borrowed->stub;
    return run(borrowed, r);
}

bool borrowed_call(struct borrowed *borrowed, uint64_t runtime, uint32_t function,
                   uint64_t argument, uint64_t stack) {
    struct user_regs_struct r = borrowed->registers;
    r.rip = runtime + runtime_image()->borrowed_call;
    r.rcx = runtime + function;
    r.rdi = argument;
    r.rsi = borrowed->stub;
    r.rdx = stack;
    return run(borrowed, r) == 0;
}

/* The kernel restarts an interrupted call only on its way out of a signal's stop or an interrupt's.
 * A thread that was disturbed is in some stop already, or in the middle of our code: it is left to
 * finish that, and the stub stays. */
void borrow_end(struct borrowed *borrowed) {
    pid_t tid = borrowed->tid;
    if (borrowed->disturbed || !set_signal_mask(tid, borrowed->signal_mask) ||
        ptrace(PTRACE_SETREGS, tid, NULL, &borrowed->registers) != 0)
        return;
    task_memory_poke(tid, borrowed->stub, borrowed->under_stub, sizeof borrowed->under_stub);
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    ptrace(PTRACE_CONT, tid, NULL, NULL);
    borrowed->disturbed = peek_at_stop(tid) != STOP_AT_INTERRUPT;
}
