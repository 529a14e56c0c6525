#include <criterion/criterion.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spare_cpu.h"

/* `script` fills an empty folder that stands for /sys/fs/cgroup. */
static int quota(const char *script, const char *cgroups) {
    char mount[] = "/tmp/papitree-cgroups-XXXXXX", command[512], *text = strdup(cgroups);
    cr_assert(mkdtemp(mount));
    snprintf(command, sizeof command, "cd %s && %s", mount, script);
    int status = system(command), cpus = spare_cpu_quota(mount, text);
    snprintf(command, sizeof command, "rm -r %s", mount);
    cr_assert(system(command) == 0 && status == 0);
    free(text);
    return cpus;
}

Test(spare_cpu, the_least_quota_of_a_cgroup_and_its_ancestors_binds) {
    const char *script = "mkdir -p a/b/c && echo 250000 100000 >a/cpu.max && "
                         "echo 400000 100000 >a/b/cpu.max && echo max 100000 >a/b/c/cpu.max";
    cr_assert_eq(quota(script, "0::/a/b/c\n"), 2);
    cr_assert_eq(quota(script, "0::/\n"), INT_MAX);
    cr_assert_eq(quota("echo 50000 100000 >cpu.max", "0::/\n"), 0);
}

Test(spare_cpu, a_version_1_container_has_its_quota_at_the_root) {
    const char *cgroups = "5:cpuset:/docker/1\n4:cpu,cpuacct:/docker/1\n0::/\n";
#define VERSION_1(quota)                                                                           \
    "mkdir cpu,cpuacct && cd cpu,cpuacct && echo 50000 >cpu.cfs_period_us && "                     \
    "echo " #quota " >cpu.cfs_quota_us"
    cr_assert_eq(quota(VERSION_1(150000), cgroups), 3);
    cr_assert_eq(quota(VERSION_1(-1), cgroups), INT_MAX);
}
