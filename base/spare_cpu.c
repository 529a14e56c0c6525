#include "base/spare_cpu.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"

/* Under a container's quota, an idle CPU is not ours: polling would use up the command's time. */
static int usable_cpus(void) {
    cpu_set_t cpus;
    int count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
    char text[64] = "", *end;
    file_read(text, sizeof text, "/sys/fs/cgroup/cpu.max");
    long quota = strtol(text, &end, 10), period = strtol(end, NULL, 10);
    return period > 0 ? (int)MIN(count, quota / period) : count;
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
