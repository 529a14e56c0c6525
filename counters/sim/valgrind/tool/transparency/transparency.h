/* Hides Valgrind from the program, and from those who look at its process. calls.c sees each system
 * call, and hands it to the file that has to answer it. Each file opens with what it mends. */
#pragma once

#include "counters/sim/valgrind/tool/machine.h"

/* ---- startup.c ---- */

/* Returns the program's first stack pointer. */
Addr startup_disguise(void);

/* ---- arguments.c ---- */

/* Does nothing in a kernel without CONFIG_CHECKPOINT_RESTORE. */
void arguments_show(char *const *argv);

/* ---- descriptors.c ---- */

void descriptors_init(void);

/* As the program sees it, and as its next image must get it. */
struct vki_rlimit descriptors_limit(void);

/* Answers a call that gets or sets the limit, and returns false for any other. */
bool descriptors_handle_limit(const struct call *call, long *result);

/* After getdents64, takes Valgrind's descriptors out of a listing of /proc/self/fd. Returns the
 * listing's new size. */
long descriptors_hide(const struct call *call, long size);

/* ---- exec.c ---- */

void exec_init(void);

/* Valgrind takes the last signal for itself, and shows it as ignored. This answers a call of
 * rt_sigaction that only asks about it, and returns false for any other. */
bool exec_handle_last_signal(const struct call *call, long *result);

/* Makes a call of execve or execveat. Returns only if that fails, with minus the errno value. */
long exec_natively(ThreadId tid, const struct call *call);

/* posix_spawn's child reports a failed exec by writing to its parent's stack. These carry that
 * part of the stack back: the first two bracket a clone, and the last precedes any exit. */
void exec_before_clone(ThreadId tid, const struct call *call);
void exec_after_clone(long result);
void exec_before_exit(void);

/* ---- job_control.c ---- */

/* Gives the kernel the default action where the program has it. */
void job_control_take(void);

/* Gives the core its handlers back, as it checks them whenever the program sets an action. */
void job_control_give_back(void);

/* ---- own_link.c ---- */

/* For a call of execve, execveat, readlink or readlinkat. If its path is that link, puts in its
 * place one that leads to the program, and returns true. */
bool own_link_redirect(struct call *call);

/* ---- region_signal.c ---- */

/* For rt_tgsigqueueinfo, once the counts are published. False if it is another signal. */
bool region_signal_send(const struct call *call, long *result);

/* ---- threads.c ---- */

/* These bracket each system call. */
void threads_before_call(void);
void threads_after_call(void);

/* Before a thread is made. False if there are SIM_MAX_THREADS already. */
bool threads_make_room(void);
