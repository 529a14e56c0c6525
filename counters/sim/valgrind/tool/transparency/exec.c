/* Starting other programs. Valgrind's own exec changes the environment, drops pending signals and
 * ends the process if the kernel refuses; and its vfork shares no memory. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SIGNALS = 64, LIMITS = 3, SPAWN_WINDOW = 2048 };

/* What Valgrind only pretends to set for the program. */
struct inheritance {
    vki_sigaction_toK_t actions[SIGNALS + 1];
    vki_sigset_t mask;
    struct vki_rlimit limits[LIMITS];
};

static const int resources[LIMITS] = {VKI_RLIMIT_NOFILE, VKI_RLIMIT_STACK, VKI_RLIMIT_DATA};

struct window {
    bool written;
    char bytes[SPAWN_WINDOW];
};

/* `window` is set in a parent during the clone, and in its child for good. */
static struct spawn {
    struct window *window;
    Addr start;
    size_t size;
} pending, inherited;

static vki_sigaction_toK_t last_signal_action; /* as inherited */

void exec_init(void) {
    KERNEL(rt_sigaction, SIGNALS, 0, (long)&last_signal_action, sizeof(vki_sigset_t));
}

bool exec_handle_last_signal(const struct call *call, long *result) {
    const long *in = call->arguments;
    if ((int)in[0] != SIGNALS || in[1] ||
        !VG_(am_is_valid_for_client)(in[2], sizeof last_signal_action, VKI_PROT_WRITE))
        return false;
    *(vki_sigaction_toK_t *)in[2] = last_signal_action;
    *result = 0;
    return true;
}

static void describe_program(ThreadId tid, struct inheritance *program) {
    *program = (struct inheritance){
        .limits = {descriptors_limit(), VG_(client_rlimit_stack), VG_(client_rlimit_data)}};
    VG_(do_sys_sigprocmask)(tid, VKI_SIG_BLOCK, NULL, &program->mask);
    program->actions[SIGNALS] = last_signal_action;
    for (int signal = 1; signal < SIGNALS; signal++) {
        vki_sigaction_fromK_t action = {0};
        VG_(do_sys_sigaction)(signal, NULL, &action);
        if (action.ksa_handler == VKI_SIG_IGN) program->actions[signal].ksa_handler = VKI_SIG_IGN;
    }
}

/* Valgrind's handlers must not run here, so they are gone before any signal is unblocked. */
static void install(const struct inheritance *program, struct inheritance *old) {
    for (int signal = 1; signal <= SIGNALS; signal++)
        KERNEL(rt_sigaction, signal, (long)&program->actions[signal], (long)&old->actions[signal],
               sizeof old->mask);
    for (int i = 0; i < LIMITS; i++)
        KERNEL(prlimit64, 0, resources[i], (long)&program->limits[i], (long)&old->limits[i]);
    KERNEL(rt_sigprocmask, VKI_SIG_SETMASK, (long)&program->mask, (long)&old->mask,
           sizeof old->mask);
}

long exec_natively(ThreadId tid, const struct call *call) {
    if (call->number == SYS_execve) {
        /* A search of PATH fails many times, and should disturb nothing. */
        struct vki_stat file;
        long refusal = KERNEL(newfstatat, AT_FDCWD, call->arguments[0], (long)&file);
        if (refusal == -ENOENT || refusal == -ENOTDIR || refusal == -EFAULT) return refusal;
    }
    struct call exec = *call;
    own_link_redirect(&exec);
    struct inheritance program, valgrind = {0};
    describe_program(tid, &program);
    install(&program, &valgrind);
    long result = machine_call(&exec);
    KERNEL(rt_sigprocmask, VKI_SIG_SETMASK, (long)&valgrind.mask, 0, sizeof valgrind.mask);
    install(&valgrind, &program);
    return result;
}

void exec_before_clone(ThreadId tid, const struct call *call) {
    const long both = VKI_CLONE_VM | VKI_CLONE_VFORK;
    Addr sp = VG_(get_SP)(tid);
    const NSegment *stack = VG_(am_find_nsegment)(sp);
    pending = (struct spawn){0};
    if ((call->arguments[0] & both) != both || !call->arguments[1] || !stack) return;
    pending = (struct spawn){machine_map_shared(-1, sizeof(struct window), PROT_READ | PROT_WRITE),
                             sp, VG_MIN(SPAWN_WINDOW, stack->end + 1 - sp)};
}

void exec_after_clone(long result) {
    if (result == 0) {
        inherited = pending;
    } else if (pending.window) {
        if (pending.window->written)
            VG_(memcpy)((void *)pending.start, pending.window->bytes, pending.size);
        KERNEL(munmap, (long)pending.window, sizeof(struct window));
    }
}

void exec_before_exit(void) {
    if (!inherited.window ||
        !VG_(am_is_valid_for_client)(inherited.start, inherited.size, VKI_PROT_READ))
        return;
    VG_(memcpy)(inherited.window->bytes, (void *)inherited.start, inherited.size);
    inherited.window->written = true;
}
