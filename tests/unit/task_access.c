#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/mapped_file.h"
#include "base/memory.h"
#include "base/task_memory.h"

static struct task_maps_reader reader;

static struct mapping map_file(int fd) {
    cr_assert_eq(write(fd, "x", 1), 1);
    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    struct mapping mapping;
    cr_assert(task_maps_find(&reader, getpid(), (uintptr_t)page, &mapping));
    cr_assert_eq(mapping.start, (uintptr_t)page);
    cr_assert(mapping.readable && !mapping.writable && !mapping.executable && !mapping.shared);
    return mapping;
}

static bool is_found_as(int fd, const struct mapping *mapping) {
    struct mapped_file file;
    struct stat status;
    cr_assert_eq(fstat(fd, &status), 0);
    return mapped_file_find(&file, getpid(), NULL, mapping) && file.status.st_ino == status.st_ino;
}

Test(task_access, a_mapped_file_is_found_and_a_newer_one_at_its_path_is_not) {
    char path[] = "/tmp/papitree mapped\nXXXXXX";
    int fd = mkstemp(path);
    struct mapping mapping = map_file(fd);
    cr_expect_str_eq(mapping.path, path);
    cr_expect(is_found_as(fd, &mapping));

    unlink(path);
    int newer = open(path, O_CREAT | O_EXCL | O_RDWR, 0600);
    cr_expect(is_found_as(fd, &mapping));
    close(fd);
    cr_expect_not(is_found_as(newer, &mapping));
    unlink(path);
}

Test(task_access, a_memfd_is_found_while_the_task_has_it_open) {
    int fd = memfd_create("code", 0);
    struct mapping mapping = map_file(fd);
    cr_assert(is_found_as(fd, &mapping));
}

static void forbid(int call) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    cr_assert_eq(
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH(filter), filter}),
        0);
}

static void check_poke(pid_t child, uint64_t address, const char *text, const char *expected) {
    char seen[17] = "";
    cr_expect(task_memory_poke(child, address + 3, text, strlen(text)));
    cr_expect_eq(task_memory_read(child, address, seen, 16), 16);
    cr_expect_str_eq(seen, expected);
}

Test(task_access, a_read_only_page_is_poked_whichever_calls_are_forbidden) {
    static const char constant[] __attribute__((aligned(8))) = "................";
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        _exit(raise(SIGSTOP));
    }
    waitpid(child, NULL, 0);
    uint64_t address = (uintptr_t)constant;
    cr_expect_not(task_memory_write(child, address, "a", 1));
    check_poke(child, address, "aaaaaaaaaa", "...aaaaaaaaaa...");
    forbid(SYS_process_vm_readv);
    forbid(SYS_process_vm_writev);
    check_poke(child, address, "bbbbbbbb", "...bbbbbbbbaa...");
    forbid(SYS_pwrite64);
    forbid(SYS_pread64);
    check_poke(child, address, "cccccc", "...ccccccbbaa...");
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}
