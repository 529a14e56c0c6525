#include "tracer/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "report/runs/run.h"

bool proc_is_ours(void) {
    char link[24] = "";
    return readlink("/proc/self", link, sizeof link - 1) > 0 && strtol(link, NULL, 10) == getpid();
}

bool proc_is_leader(pid_t tid) {
    return tgkill(tid, tid, 0) == 0 || errno != ESRCH;
}

int64_t proc_cpu_ns(pid_t pid) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return NOT_MEASURED;
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* The 14th and 15th fields of the stat file. The second is the comm, which may hold anything. */
static int64_t thread_ticks_ns(pid_t tid) {
    char text[1024];
    if (file_read(text, sizeof text, "/proc/%d/task/%d/stat", tid, tid) <= 0) return NOT_MEASURED;
    char *field = strrchr(text, ')');
    for (int number = 2; field && number < 14; number++) field = strchr(field + 1, ' ');
    if (!field) return NOT_MEASURED;
    int64_t ticks = strtoll(field, &field, 10);
    return (ticks + strtoll(field, NULL, 10)) * (SECOND_NS / sysconf(_SC_CLK_TCK));
}

/* clock_gettime refuses another process's threads. schedstat has the same nanoseconds, but is
 * missing or all 0 in a kernel without CONFIG_SCHED_INFO. */
int64_t proc_thread_cpu_ns(pid_t tid) {
    char text[96] = "";
    file_read(text, sizeof text, "/proc/%d/schedstat", tid);
    int64_t cpu_ns = strtoll(text, NULL, 10);
    return cpu_ns > 0 ? cpu_ns : thread_ticks_ns(tid);
}

bool proc_thread_name(pid_t tid, char *name) {
    char text[TASK_NAME_SIZE + 1];
    ssize_t size = file_read(text, sizeof text, "/proc/%d/comm", tid);
    if (size <= 0) return false;
    text[size - 1] = '\0'; /* the newline */
    memcpy(name, text, (size_t)size);
    return true;
}

void proc_prepare(pid_t pid) {
    static const char *const files[] = {"cwd", "exe", "status"};
    for (size_t i = 0; i < LENGTH(files); i++) {
        char path[48];
        struct stat unused;
        snprintf(path, sizeof path, "/proc/%d/%s", pid, files[i]);
        lstat(path, &unused);
    }
}

bool proc_link(pid_t tid, const char *link, char *path) {
    char name[48];
    snprintf(name, sizeof name, "/proc/%d/%s", tid, link);
    ssize_t length = readlink(name, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return length > 0;
}

size_t proc_text_cut(const char *text, size_t size, size_t most) {
    if (size <= most) return size;
    for (int step = 0; step < 3 && (text[most] & 0xc0) == 0x80; step++) most--;
    return most;
}

void proc_strings_resize(struct proc_strings *strings, size_t size) {
    if (size >= strings->capacity) {
        strings->capacity = size + 1;
        strings->text = xrealloc(strings->text, strings->capacity, 1);
    }
    strings->size = size;
    strings->text[size] = '\0';
}

void proc_strings_read(struct proc_strings *strings, pid_t pid, const char *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    /* These files give all that is asked for, so a short read is the last. */
    do {
        proc_strings_resize(strings, size ? 2 * size : 16384);
        ssize_t length = fd < 0 ? 0 : read(fd, strings->text + size, strings->size - size);
        if (length > 0) size += (size_t)length;
    } while (size == strings->size);
    proc_strings_resize(strings, size);
    if (fd >= 0) close(fd);
}

const char **proc_strings_split(const struct proc_strings *strings) {
    const char **items = NULL;
    size_t count = 0;
    for (size_t at = 0; at < strings->size; at += strlen(strings->text + at) + 1)
        *APPEND(items, count) = strings->text + at;
    *APPEND(items, count) = NULL;
    return items;
}

pid_t *proc_list(const char *folder, size_t *count) {
    pid_t *pids = NULL;
    *count = 0;
    DIR *entries = opendir(folder);
    if (!entries) return NULL;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0) *APPEND(pids, *count) = pid;
    }
    closedir(entries);
    return pids;
}
