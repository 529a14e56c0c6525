#include "base/spare_cpu.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"

/* One cgroup's quota, from version 2's file or version 1's two. No quota reads "max" or -1. */
static long quota_of(const char *folder) {
    char text[64] = "", *end;
    bool unified = file_read(text, sizeof text, "%s/cpu.max", folder) > 0;
    if (!unified) file_read(text, sizeof text, "%s/cpu.cfs_quota_us", folder);
    long quota = strtol(text, &end, 10);
    if (quota <= 0) return INT_MAX;
    if (!unified) file_read(text, sizeof text, "%s/cpu.cfs_period_us", folder);
    long period = strtol(unified ? end : text, NULL, 10);
    return period > 0 ? quota / period : INT_MAX;
}

/* An ancestor's quota binds too. A container may have its own cgroup mounted as the root, so that
 * the deeper folders don't exist. */
static long least_quota(const char *mount, const char *controllers, const char *path) {
    char folder[PATH_MAX];
    int root_length = snprintf(folder, sizeof folder, "%s/%s", mount, controllers);
    strncat(folder, strcmp(path, "/") ? path : "", sizeof folder - strlen(folder) - 1);
    long least = quota_of(folder);
    for (char *slash; (slash = strrchr(folder, '/')) - folder >= root_length;) {
        *slash = '\0';
        long quota = quota_of(folder);
        least = MIN(least, quota);
    }
    return least;
}

static bool has_cpu_controller(const char *controllers) {
    char list[128];
    snprintf(list, sizeof list, ",%s,", controllers);
    return strstr(list, ",cpu,");
}

/* A line is ID:CONTROLLERS:PATH, and version 2's has no controllers. */
int spare_cpu_quota(const char *mount, char *cgroups) {
    long least = INT_MAX;
    for (char *line; (line = strsep(&cgroups, "\n"));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (!line || (*controllers && !has_cpu_controller(controllers))) continue;
        long quota = least_quota(mount, controllers, line);
        least = MIN(least, quota);
    }
    return (int)least;
}

/* Under a quota, an idle CPU is not ours: polling would use up the command's time. */
static int usable_cpus(void) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    char cgroups[4096] = "";
    file_read(cgroups, sizeof cgroups, "/proc/self/cgroup");
    int quota = spare_cpu_quota("/sys/fs/cgroup", cgroups);
    return MIN(count, quota);
}

void spare_cpu_open(struct spare_cpu *spare) {
    spare->cpu_count = usable_cpus();
    spare->load_fd = spare->cpu_count > 1 ? open("/proc/loadavg", O_RDONLY | O_CLOEXEC) : -1;
}

void spare_cpu_close(struct spare_cpu *spare) {
    if (spare->load_fd >= 0) close(spare->load_fd);
}

/* The fourth field starts with the number of runnable tasks. */
bool spare_cpu_exists(const struct spare_cpu *spare) {
    char text[128] = "";
    if (spare->load_fd < 0 || pread(spare->load_fd, text, sizeof text - 1, 0) <= 0) return false;
    text[strcspn(text, "/")] = '\0';
    const char *runnable = strrchr(text, ' ');
    return runnable && strtol(runnable, NULL, 10) <= spare->cpu_count;
}
