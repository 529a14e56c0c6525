/* Who papitree seems to run as, and what perf_event_open allows that user. */
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/fake-pmu/fake.h"

static bool is_pretended(void) {
    return getenv("FAKE_PMU_PARANOID") || getenv("FAKE_PMU_YAMA") || getenv("FAKE_PMU_ERRNO") ||
           getenv("FAKE_PMU_SECCOMP");
}

static long setting_or(const char *name, long otherwise) {
    return getenv(name) ? fake_setting(name) : otherwise;
}

int fake_refusal(const struct perf_event_attr *attr, pid_t pid) {
    long code = fake_setting("FAKE_PMU_ERRNO"), task_code = fake_setting("FAKE_PMU_TASK_ERRNO");
    if (code != UNSET) return (int)code;
    if (task_code != UNSET && fake_is_other_task(pid)) return (int)task_code;

    long level = fake_setting("FAKE_PMU_PARANOID");
    long capability = fake_setting("FAKE_PMU_CAPABILITY");
    if (capability == CAP_SYS_ADMIN) return 0;
    if (level >= setting_or("FAKE_PMU_ALL_BARRED", 3)) return EACCES;
    if (capability == CAP_PERFMON) return 0;
    return (level > 1 && !attr->exclude_kernel) || (level > 0 && pid == -1) ? EACCES : 0;
}

bool fake_identity_call(long number, const long *arguments, long *result) {
    if ((number != SYS_capget && number != SYS_prctl) || !is_pretended()) return false;
    if (number == SYS_prctl) {
        *result = getenv("FAKE_PMU_SECCOMP") ? SECCOMP_MODE_FILTER : SECCOMP_MODE_DISABLED;
        return (int)arguments[0] == PR_GET_SECCOMP;
    }
    struct __user_cap_data_struct *sets = (void *)arguments[1];
    sets[0] = sets[1] = (struct __user_cap_data_struct){0};
    long capability = fake_setting("FAKE_PMU_CAPABILITY");
    if (capability != UNSET) sets[CAP_TO_INDEX(capability)].effective = CAP_TO_MASK(capability);
    *result = 0;
    return true;
}

uid_t geteuid(void) {
    REAL(geteuid);
    return is_pretended() ? (uid_t)setting_or("FAKE_PMU_UID", 1000) : real();
}
