/* The file system as a process in a container or a chroot sees it. /proc/PID/root vanishes with the
 * process, so this holds the folder and its mount namespace open. NULL is papitree's own root. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct process_root;

/* The roots that are in use. Zeroed, it is empty. */
struct process_roots {
    struct process_root *first;
};

/* The task's present root, shared with all who have it. Each call needs a process_root_release. */
struct process_root *process_root_acquire(struct process_roots *roots, pid_t tid);
bool process_root_has_one_user(const struct process_root *root);
void process_root_release(struct process_roots *roots, struct process_root *root);

/* What to put before an absolute path, for a library that opens files by name. An absolute symbolic
 * link on the way leads out of the root, so what is found must be checked. */
const char *process_root_prefix(const struct process_root *root);

/* A path that /proc gave from papitree's root, as it is from within a chroot. */
const char *process_root_inner_path(const struct process_root *root, const char *path);

/* Opens a regular file for reading. Returns -1 with errno set, which is EINVAL for a file of any
 * other kind. */
int process_root_open(const struct process_root *root, const char *path);
/* That errno in words. */
const char *process_root_failure(int cause);
