/* refuse WHAT[,WHAT]... COMMAND [ARG]...
 * Runs the command under a seccomp filter that answers as an older or stricter system would. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SET_GS = 0x1001, PIDFD_GETFD = 438, SEAL_FUTURE_WRITE = 0x10, ANY = 0 };

/* A call fails if its argument, masked, has the value. */
static const struct refusal {
    const char *name;
    unsigned call, argument, mask, value, error;
} refusals[] = {
#ifdef __x86_64__
    {"gs", SYS_arch_prctl, 0, ~0U, SET_GS, EINVAL},
#endif
    {"signal-stack", SYS_sigaltstack, 0, ANY, ANY, ENOSYS},
    {"write-seal", SYS_fcntl, 2, ~0U, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | SEAL_FUTURE_WRITE,
     EINVAL},
    {"memfd", SYS_memfd_create, 0, ANY, ANY, ENOSYS},
    {"pidfd-getfd", PIDFD_GETFD, 0, ANY, ANY, ENOSYS},
    {"socketpair", SYS_socketpair, 1, ~0U, SOCK_DGRAM, EACCES},
    {"proc-mem", SYS_pwrite64, 0, ANY, ANY, EIO},
    {"ptrace", SYS_ptrace, 0, ANY, ANY, ENOSYS},
};
enum { REFUSALS = sizeof refusals / sizeof *refusals };

static int install(const struct refusal *refusal) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refusal->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + 8 * refusal->argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, refusal->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refusal->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | refusal->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){sizeof code / sizeof *code, code});
}

int main(int argc, char **argv) {
    if (argc < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) return 99;
    for (char *name; (name = strsep(&argv[1], ","));) {
        size_t i = 0;
        while (i < REFUSALS && strcmp(refusals[i].name, name) != 0) i++;
        if (i == REFUSALS || install(&refusals[i]) != 0) return 99;
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 99;
}
