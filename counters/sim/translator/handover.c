#include "counters/sim/translator/handover.h"

#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <unistd.h>

static int copy_descriptor(pid_t pid, int fd) {
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) return -1;
    int copy = (int)syscall(SYS_pidfd_getfd, pidfd, fd, 0);
    close(pidfd);
    return copy;
}

bool handover_is_possible(void) {
    int copy = copy_descriptor(getpid(), STDERR_FILENO);
    if (copy >= 0) close(copy);
    return copy >= 0;
}

void handover_send(pid_t pid, int fd, const struct compartment *compartment) {
    int socket = copy_descriptor(pid, fd);
    if (socket < 0) return;
    struct boot_rights rights = {
        .fds = {[BOOT_RUNTIME] = compartment->runtime.fd,
                [BOOT_CACHE] = compartment->cache.file.fd,
                [BOOT_EXCHANGE] = compartment->exchange.receiver.file.fd},
    };
    struct msghdr message = {.msg_control = &rights, .msg_controllen = sizeof rights};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof rights.fds), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(socket);
}

bool handover_step(pid_t pid, const struct compartment *compartment) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, pid, NULL, &registers) != 0 || registers.orig_rax != SYS_recvmsg)
        return false;
    handover_send(pid, (int)registers.r10, compartment);
    return true;
}
