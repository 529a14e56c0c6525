#include "tracer/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
