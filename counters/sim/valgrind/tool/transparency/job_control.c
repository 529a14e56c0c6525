/* Valgrind catches SIGTSTP, SIGTTIN and SIGTTOU, and then does nothing where the program would
 * stop. So while the program has the default action for one of them, the kernel has that too. */
#include "counters/sim/valgrind/tool/transparency/transparency.h"

static struct stop_signal {
    int number;
    bool taken;
    vki_sigaction_toK_t core_action;
} stop_signals[] = {{.number = VKI_SIGTSTP}, {.number = VKI_SIGTTIN}, {.number = VKI_SIGTTOU}};

static struct stop_signal *const end = stop_signals + sizeof stop_signals / sizeof *stop_signals;

void job_control_take(void) {
    static const vki_sigaction_toK_t default_action;
    for (struct stop_signal *signal = stop_signals; signal < end; signal++) {
        vki_sigaction_fromK_t programs = {0};
        VG_(do_sys_sigaction)(signal->number, NULL, &programs);
        if (signal->taken || programs.ksa_handler != VKI_SIG_DFL) continue;
        KERNEL(rt_sigaction, signal->number, (long)&default_action, (long)&signal->core_action,
               sizeof(vki_sigset_t));
        signal->taken = true;
    }
}

void job_control_give_back(void) {
    for (struct stop_signal *signal = stop_signals; signal < end; signal++) {
        if (signal->taken)
            KERNEL(rt_sigaction, signal->number, (long)&signal->core_action, 0,
                   sizeof(vki_sigset_t));
        signal->taken = false;
    }
}

/* While the program computes, signals are blocked and the core collects them with this. */
WRAP(Int, vgPlain_sigtimedwait_zero, (const vki_sigset_t *wanted, vki_siginfo_t *info)) {
    Int number = REAL(vgPlain_sigtimedwait_zero)(wanted, info);
    for (const struct stop_signal *signal = stop_signals; signal < end; signal++) {
        if (signal->number != number || !signal->taken) continue;
        uint64_t only = 1ULL << (number - 1);
        KERNEL(rt_tgsigqueueinfo, VG_(getpid)(), VG_(gettid)(), number, (long)info);
        KERNEL(rt_sigprocmask, VKI_SIG_UNBLOCK, (long)&only, 0, sizeof only);
        KERNEL(rt_sigprocmask, VKI_SIG_BLOCK, (long)&only, 0, sizeof only);
        return 0;
    }
    return number;
}
