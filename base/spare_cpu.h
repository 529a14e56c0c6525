/* Whether a thread may poll instead of sleeping: only while that takes no CPU from the command. */
#pragma once

#include <stdbool.h>

struct spare_cpu {
    int load_fd; /* /proc/loadavg, or -1 if there is only one CPU */
    int cpu_count;
};

void spare_cpu_open(struct spare_cpu *spare);
void spare_cpu_close(struct spare_cpu *spare);

/* True if every task that is runnable now, the caller included, can have a CPU of its own. */
bool spare_cpu_exists(const struct spare_cpu *spare);

/* How many whole CPUs the cgroups' quotas allow, or INT_MAX. `cgroups` is the text of
 * /proc/self/cgroup, which this overwrites, and `mount` is where the hierarchies are mounted. */
int spare_cpu_quota(const char *mount, char *cgroups);
