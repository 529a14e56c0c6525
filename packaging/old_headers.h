/* What the headers of glibc 2.28 and Linux 4.18 lack. The build includes this before every file,
 * but only where the kernel's headers are older than 6.0. Whether the running kernel has a feature
 * is found out where it is used. */
#pragma once

#include <asm/unistd.h>
#include <linux/version.h>

/* Since Linux 5.1, a new system call has the same number on x86-64 and arm64. <sys/syscall.h>
 * defines some of these again, which a system header may. */
#define SYS_pidfd_send_signal 424
#define SYS_io_uring_setup 425
#define SYS_io_uring_enter 426
#define SYS_io_uring_register 427
#define SYS_pidfd_open 434
#define SYS_clone3 435
#define SYS_close_range 436
#define SYS_openat2 437
#define SYS_pidfd_getfd 438
#define SYS_faccessat2 439
#define SYS_process_madvise 440
#define SYS_epoll_pwait2 441
#define SYS_futex_waitv 449

#define F_SEAL_FUTURE_WRITE 0x0010
#define PR_SET_SYSCALL_USER_DISPATCH 59
#define STATX_ATTR_MOUNT_ROOT 0x00002000

#ifndef __ASSEMBLER__

#include <features.h>
#include <linux/types.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 3, 0)
#define CLONE_ARGS_SIZE_VER0 64
struct clone_args {
    __u64 flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};
#endif

#if __STDC_HOSTED__ && !__GLIBC_PREREQ(2, 30)
#include <signal.h>
#include <unistd.h>
#define gettid() ((pid_t)syscall(__NR_gettid))
#define tgkill(pid, tid, signal) ((int)syscall(__NR_tgkill, pid, tid, signal))
#endif

#if __STDC_HOSTED__ && !__GLIBC_PREREQ(2, 31)
#define PTRACE_GET_SYSCALL_INFO 0x420e
/* Without the part for a stop in a system call. The kernel fills as much as it is given room for.
 */
struct __ptrace_syscall_info {
    __u8 op;
    __u32 arch;
    __u64 instruction_pointer, stack_pointer;
};
#endif

#if __STDC_HOSTED__ && !__GLIBC_PREREQ(2, 32)
extern const char *const sys_sigabbrev[65];
#define sigabbrev_np(signal) ((unsigned)(signal) < 65 ? sys_sigabbrev[signal] : NULL)
#endif

#endif
