/* Tells papitree how a program came to a bad end. */
#include "counters/sim/valgrind/tool/machine.h"
#include "counters/sim/valgrind/tool/samples.h"
#include "counters/sim/valgrind/tool/tasks.h"

static bool unknown_instruction;
static ThreadId last_thread;
static struct position last_position;

WRAP(void, vgPlain_synth_sigill, (ThreadId tid, Addr address)) {
    unknown_instruction = !machine_is_trap((const uint8_t *)address);
    REAL(vgPlain_synth_sigill)(tid, address);
}

/* The core calls this in the thread that takes a fatal signal, which is gone by the end. */
WRAP(void, vgPlain_nuke_all_threads_except, (ThreadId tid, UInt reason)) {
    last_thread = tid;
    last_position = samples_position(tid);
    REAL(vgPlain_nuke_all_threads_except)(tid, reason);
}

WRAP(void, vgPlain_kill_self, (Int signal)) {
    if (signal == VKI_SIGILL && unknown_instruction)
        task_note_trouble(task_of(last_thread), SIM_UNKNOWN_INSTRUCTION);
    if (signal == VKI_SIGSEGV || signal == VKI_SIGABRT || signal == VKI_SIGBUS ||
        signal == VKI_SIGILL || signal == VKI_SIGFPE)
        samples_send_crash(last_thread, &last_position);
    /* The kernel's core file would be the simulator's, with all the shared memory in it. */
    KERNEL(prctl, VKI_PR_SET_DUMPABLE, 0);
    REAL(vgPlain_kill_self)(signal);
}

/* Valgrind would leave a vgcore file in the working directory, whatever the kernel's pattern. */
WRAP(void, vgPlain_make_coredump, (ThreadId tid, const vki_siginfo_t *info, ULong most)) {
    (void)tid, (void)info, (void)most;
}

/* Whenever the core gives up, it first lists its threads under this heading. */
UInt __wrap_vgPlain_printf(const HChar *format, ...) __attribute__((format(printf, 1, 2)));
WRAP(UInt, vgPlain_printf, (const HChar *format, ...)) {
    if (VG_(strstr)(format, "sched status"))
        task_note_trouble(task_of(VG_(get_running_tid)()), SIM_GAVE_UP);
    va_list arguments;
    va_start(arguments, format);
    UInt length = VG_(vprintf)(format, arguments);
    va_end(arguments);
    return length;
}
