/* Sees each of the program's system calls, and takes over those that Valgrind would change. */
#include <errno.h>

#include "counters/sim/valgrind/tool/instrumentation/instrumentation.h"
#include "counters/sim/valgrind/tool/journal.h"
#include "counters/sim/valgrind/tool/models.h"
#include "counters/sim/valgrind/tool/tasks.h"
#include "counters/sim/valgrind/tool/transparency/transparency.h"

/* Valgrind would end a process that made more threads than it has room for. */
static bool refuse_thread(ThreadId tid, const struct call *call, long *result) {
    if (!(call->arguments[0] & VKI_CLONE_THREAD) || threads_make_room()) return false;
    task_note_trouble(task_of(tid), SIM_TOO_MANY_THREADS);
    *result = -EAGAIN;
    return true;
}

static bool read_own_link(struct call call, long *result) {
    if (!own_link_redirect(&call)) return false;
    *result = machine_call(&call);
    return true;
}

static long first_user = -1;

static long user(void) {
    return KERNEL(geteuid, 0);
}

static bool sets_stop_action(const struct call *call) {
    int signal = (int)call->arguments[0];
    return signal >= VKI_SIGTSTP && signal <= VKI_SIGTTOU && call->arguments[1];
}

/* Returns true if the call is done with. */
static bool before(ThreadId tid, const struct call *call, long *result) {
    switch (call->number) {
    case SYS_execve:
    case SYS_execveat: *result = exec_natively(tid, call); return true;
#ifdef SYS_readlink
    case SYS_readlink:
#endif
    case SYS_readlinkat: return read_own_link(*call, result);
    case SYS_rt_sigaction:
        if (sets_stop_action(call)) job_control_give_back();
        return exec_handle_last_signal(call, result);
    case SYS_rt_tgsigqueueinfo: return region_signal_send(call, result);
    case SYS_getrlimit:
    case SYS_setrlimit:
    case SYS_prlimit64: return descriptors_handle_limit(call, result);
    case SYS_clone:
        if (refuse_thread(tid, call, result)) return true;
        exec_before_clone(tid, call);
        return false;
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid:
        if (first_user < 0) first_user = user();
        return false;
    case SYS_exit:
    case SYS_exit_group: exec_before_exit(); return false;
    default: return false;
    }
}

static void after(ThreadId tid, const struct call *call) {
    switch (call->number) {
    case SYS_setuid:
    case SYS_setreuid:
    case SYS_setresuid:
        if (user() != first_user) translations_stop_sharing();
        break;
    case SYS_rt_sigaction:
        if (sets_stop_action(call)) job_control_take();
        break;
    case SYS_getdents64:
        machine_set_guest_result(tid, descriptors_hide(call, machine_guest_result(tid)));
        break;
    case SYS_clone:
        if (!(call->arguments[0] & VKI_CLONE_THREAD)) exec_after_clone(machine_guest_result(tid));
        break;
    default: break;
    }
}

/* Valgrind grows the main stack when the program faults on it. The kernel doesn't fault, and would
 * return EFAULT for a buffer in a new page, such as the one in which ld.so looks up $ORIGIN. */
static void grow_stack(ThreadId tid) {
    Addr lowest = VG_(get_SP)(tid) - MACHINE_RED_ZONE;
    if (VG_(am_addr_is_in_extensible_client_stack)(lowest)) VG_(extend_stack)(tid, lowest);
}

WRAP(void, vgPlain_client_syscall, (ThreadId tid, UInt cause)) {
    journal_flush();
    model_thread_waits(models_of(tid));
    grow_stack(tid);
    struct call call = machine_guest_call(tid);
    long result;
    if (before(tid, &call, &result)) {
        machine_set_guest_result(tid, result);
        return;
    }
    threads_before_call();
    REAL(vgPlain_client_syscall)(tid, cause);
    threads_after_call();
    after(tid, &call);
    models_after_call(tid, &call);
}
