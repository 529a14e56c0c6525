/* Has a thread of a running process make system calls for papitree, and then puts it back as it
 * was. Meanwhile its signals are blocked, and its stack is not used. If papitree dies at any
 * moment, the thread puts itself back (runtime/start/joining.S). */
#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include "counters/sim/translator/join_block.h"

struct borrowed {
    pid_t tid;
    struct user_regs_struct registers;
    uint64_t signal_mask, stub;
    uint8_t under_stub[BOOT_STUB_ROOM];
    /* What the thread unmaps if papitree dies. A start of 0 stands for the next call's result. */
    uint64_t undo_start, undo_size;
    bool disturbed; /* it has been stopped or killed by someone else, and makes no more calls */
};

/* Takes a thread in PTRACE_EVENT_STOP, and leaves it in another, unless it was disturbed. That
 * stop, of whatever kind, is left for the caller to collect. `stub` is from boot_stub_address. */
bool borrow_begin(struct borrowed *borrowed, pid_t tid, uint64_t stub);
void borrow_end(struct borrowed *borrowed);

/* BORROWED_SYSCALL(borrowed, SYS_name, arguments...) gives minus errno on failure. */
#define BORROWED_SYSCALL(borrowed, ...) borrowed_syscall(borrowed, (const uint64_t[7]){__VA_ARGS__})
long borrowed_syscall(struct borrowed *borrowed, const uint64_t number_and_arguments[7]);

/* Calls a function of the runtime, which lies at `runtime`, by its offset. Afterwards as many bytes
 * as that returns are unmapped at `argument`; the result is whether there were any. */
bool borrowed_call(struct borrowed *borrowed, uint64_t runtime, uint32_t function,
                   uint64_t argument, uint64_t stack);

/* If a stopped thread's call is to be restarted, gives it the registers with which the kernel would
 * do that. */
enum stopped_call registers_restart_call(struct user_regs_struct *registers);

/* Waits a while for a thread's next stop, without collecting it. The result is as waitid's
 * si_status, or 0 if the thread has died or has not stopped. */
int peek_at_stop(pid_t tid);
enum { STOP_AT_INTERRUPT = SIGTRAP | PTRACE_EVENT_STOP << 8, STOP_AT_SYSCALL = SIGTRAP | 0x80 };
