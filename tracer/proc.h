/* What the kernel tells about a task. Any of it can fail, since a task can die at any time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/proc_status.h"

/* Whether /proc is mounted, and numbers processes as we do. */
bool proc_is_ours(void);

/* Whether a task, dead or alive, is the first thread of its process. */
bool proc_is_leader(pid_t tid);

/* The time of all a process's threads, dead or alive, without its children; or NOT_MEASURED. */
int64_t proc_cpu_ns(pid_t pid);

/* One thread's time, or NOT_MEASURED; and its comm, into TASK_NAME_SIZE bytes. Both can be read
 * until the dead thread is reaped. */
int64_t proc_thread_cpu_ns(pid_t tid);
bool proc_thread_name(pid_t tid, char *name);

/* The first look-up of a file in /proc/PID makes its dentry and inode. This does that for the files
 * that are read at the exec and exit stops, so that the task need not wait for it then. */
void proc_prepare(pid_t pid);

/* Reads "exe" or "cwd" into PATH_MAX bytes, which are left empty on failure. */
bool proc_link(pid_t tid, const char *link, char *path);

/* How much of a task's text to keep: `most` bytes or fewer, with no UTF-8 character split. */
size_t proc_text_cut(const char *text, size_t size, size_t most);

/* NUL-separated strings, with one more NUL after `size`. The memory is kept for the next read. */
struct proc_strings {
    char *text;
    size_t size, capacity;
};

/* Reads "cmdline" or "environ". */
void proc_strings_read(struct proc_strings *strings, pid_t pid, const char *file);

/* Keeps the text that there is, and leaves the rest for the caller to fill. */
void proc_strings_resize(struct proc_strings *strings, size_t size);

/* A NULL-terminated array that points into the text, for the caller to free. */
const char **proc_strings_split(const struct proc_strings *strings);

/* The numbers in a folder such as /proc or /proc/PID/task, for the caller to free. */
pid_t *proc_list(const char *folder, size_t *count);
