#include "tracer/stacks/files/process_root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "base/memory.h"

enum { PROC_PATH_BYTES = 48 };

/* Compared as bytes. */
struct identity {
    uint64_t device, inode, mount_namespace;
};

struct process_root {
    struct identity identity;
    int folder_fd, namespace_fd;
    char prefix[PROC_PATH_BYTES];
    char outer_path[PATH_MAX]; /* of the folder, from papitree's root */
    size_t users;
    struct process_root *next;
};

static bool identify(const char *folder_path, const char *namespace_path, struct identity *id) {
    struct stat folder, mount_namespace;
    if (stat(folder_path, &folder) != 0 || stat(namespace_path, &mount_namespace) != 0)
        return false;
    *id = (struct identity){folder.st_dev, folder.st_ino, mount_namespace.st_ino};
    return true;
}

static bool is_ours(const struct identity *identity) {
    static struct identity ours;
    if (!ours.inode) identify("/", "/proc/self/ns/mnt", &ours);
    return memcmp(identity, &ours, sizeof ours) == 0;
}

struct process_root *process_root_acquire(struct process_roots *roots, pid_t tid) {
    char folder_path[PROC_PATH_BYTES], namespace_path[PROC_PATH_BYTES];
    snprintf(folder_path, sizeof folder_path, "/proc/%d/root", tid);
    snprintf(namespace_path, sizeof namespace_path, "/proc/%d/ns/mnt", tid);
    struct identity identity;
    if (!identify(folder_path, namespace_path, &identity) || is_ours(&identity)) return NULL;

    struct process_root *root = roots->first;
    while (root && memcmp(&root->identity, &identity, sizeof identity) != 0) root = root->next;
    if (!root) {
        int folder_fd = open(folder_path, O_PATH | O_CLOEXEC);
        if (folder_fd < 0) return NULL;
        root = xcalloc(1, sizeof *root);
        root->identity = identity;
        root->folder_fd = folder_fd;
        /* When its last user goes, the kernel unmounts everything in a namespace. */
        root->namespace_fd = open(namespace_path, O_RDONLY | O_CLOEXEC);
        snprintf(root->prefix, sizeof root->prefix, "/proc/self/fd/%d", folder_fd);
        if (readlink(root->prefix, root->outer_path, PATH_MAX - 1) < 2) *root->outer_path = '\0';
        LL_PREPEND(roots->first, root);
    }
    root->users++;
    return root;
}

bool process_root_has_one_user(const struct process_root *root) {
    return root && root->users == 1;
}

void process_root_release(struct process_roots *roots, struct process_root *root) {
    if (!root || --root->users) return;
    LL_DELETE(roots->first, root);
    close(root->folder_fd);
    if (root->namespace_fd >= 0) close(root->namespace_fd);
    free(root);
}

const char *process_root_prefix(const struct process_root *root) {
    return root ? root->prefix : "";
}

const char *process_root_inner_path(const struct process_root *root, const char *path) {
    size_t length = root ? strlen(root->outer_path) : 0;
    bool inside = length && strncmp(path, root->outer_path, length) == 0 && path[length] == '/';
    return inside ? path + length : path;
}

static int open_path_only(const struct process_root *root, const char *path) {
    if (!root) return open(path, O_PATH | O_CLOEXEC);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root->folder_fd, path, &how, sizeof how);
    /* openat2 came with Linux 5.6, and older seccomp profiles refuse it. */
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM)) return fd;
    return openat(root->folder_fd, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
}

/* Opening a device or a FIFO can have effects, unless it is with O_PATH. */
int process_root_open(const struct process_root *root, const char *path) {
    int path_fd = open_path_only(root, path), fd = -1;
    if (path_fd < 0) return -1;
    struct stat status;
    char again[PROC_PATH_BYTES];
    snprintf(again, sizeof again, "/proc/self/fd/%d", path_fd);
    if (fstat(path_fd, &status) == 0 && S_ISREG(status.st_mode))
        fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    else
        errno = EINVAL;
    int cause = errno;
    close(path_fd);
    errno = cause;
    return fd;
}

const char *process_root_failure(int cause) {
    return cause == EINVAL ? "it is not a regular file" : strerror(cause);
}
