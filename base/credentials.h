/* What a new program may do and see. The simulator's shared memory holds executable code and the
 * addresses of those who map it, so only programs with equal credentials may share it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The ids are the effective ones: a program whose real ones differ is not simulated at all. */
struct credentials {
    pid_t pid; /* whose they are */
    uid_t user;
    gid_t group;
    uint64_t capabilities;
    unsigned seccomp_mode, seccomp_filters;
    ino_t user_namespace, pid_namespace, mount_namespace; /* 0 where the kernel doesn't tell */
    dev_t root_device;
    ino_t root_inode;
};

/* False if /proc hides some of them. The ids are filled in even then, unless the task is gone. */
bool credentials_read(pid_t pid, struct credentials *credentials);

enum credentials_difference {
    SAME_CREDENTIALS,
    OTHER_USER,
    OTHER_GROUP,
    OTHER_NAMESPACE,
    OTHER_CAPABILITIES,
    OTHER_ROOT,
};

/* The first of those differences. Mount namespaces and seccomp filters are not compared. */
enum credentials_difference credentials_compare(const struct credentials *one,
                                                const struct credentials *other);

/* Leaves the calling thread alone, and the threads that it goes on to make, no more access to files
 * and processes than `theirs` has. Without CAP_SETUID it keeps its ids. It can't be undone. */
bool credentials_adopt(const struct credentials *ours, const struct credentials *theirs);
