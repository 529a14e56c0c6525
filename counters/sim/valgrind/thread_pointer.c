#include "counters/sim/valgrind/thread_pointer.h"

#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#ifdef __x86_64__

bool thread_pointer_get(pid_t tid, uint64_t *value) {
    errno = 0;
    *value = ptrace(PTRACE_PEEKUSER, tid, offsetof(struct user_regs_struct, fs_base), NULL);
    return errno == 0;
}

bool thread_pointer_set(pid_t tid, uint64_t value) {
    return ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, fs_base), value) == 0;
}

#else

bool thread_pointer_get(pid_t tid, uint64_t *value) {
    return ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS, &(struct iovec){value, sizeof *value}) == 0;
}

bool thread_pointer_set(pid_t tid, uint64_t value) {
    return ptrace(PTRACE_SETREGSET, tid, NT_ARM_TLS, &(struct iovec){&value, sizeof value}) == 0;
}

#endif
