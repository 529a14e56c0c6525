/* The one parser of /proc/PID/status. It allocates nothing, and the file may have any size: its
 * Groups line alone can run to hundreds of kilobytes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PROC_SELF = 0, TASK_NAME_SIZE = 16 };

/* A field that the kernel leaves out is 0. In a set of signals, signal N is bit N - 1. */
struct proc_status {
    char name[TASK_NAME_SIZE]; /* the thread's comm */
    char state;                /* R, S, D, T, t, Z and so on, as in ps */
    pid_t pid, parent, tracer; /* `pid` is the thread group's */
    pid_t inner_pid;           /* `pid` as the process itself sees it, in its own pid namespace */
    uid_t uids[4];             /* real, effective, saved and file system */
    gid_t gids[4];
    uint64_t peak_rss_kib; /* 0 once the task has no memory map */
    uint64_t pending;      /* sent to the whole process, and not yet delivered */
    uint64_t own_pending;  /* likewise, to this thread */
    uint64_t blocked, ignored, caught;
    uint64_t capabilities; /* the effective set */
    unsigned threads, seccomp_mode, seccomp_filters;
    struct affinity {
        bool pinned; /* it may run on one CPU only */
        int first_cpu;
    } affinity;
    uint64_t voluntary_switches, forced_switches; /* context switches */
};

/* Reads the status of a thread, or of PROC_SELF. False, with all fields 0, if it is gone. */
bool proc_status_read(pid_t tid, struct proc_status *status);

/* Whether the thread has faulted or trapped, and has yet to get the signal for that. */
bool proc_status_has_fault(const struct proc_status *status);

/* As proc_status_read, from a descriptor. Where a key comes twice, its first line counts. */
bool proc_status_parse(int fd, struct proc_status *status);
