/* What /proc and /sys say about the CPU, its PMUs and who may use them. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fake-pmu/fake.h"

#define PMUS "/sys/bus/event_source/devices/"
#define CPUS "/sys/devices/system/cpu/"
#define TRACEFS "/sys/kernel/tracing"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *big_pmu(void) {
    return fake_is_arm() ? "armv8_cortex_a76/" : "cpu_core/";
}

static const char *small_pmu(void) {
    return fake_is_arm() ? "armv8_cortex_a55/" : "cpu_atom/";
}

static const char *pmu_file(const char *name) {
    if (!fake_cpu()->small_core_weights) {
        if (strcmp(name, "cpu/caps/pmu_name") == 0) return getenv("FAKE_PMU_NAME");
        return fake_cpu()->counters && strcmp(name, "cpu/type") == 0 ? "4\n" : NULL;
    }
    const char *big = after(name, big_pmu()), *file = big ? big : after(name, small_pmu());
    if (file && strcmp(file, "type") == 0) return big ? "4\n" : "10\n";
    if (file && strcmp(file, "cpus") == 0) return big ? "0\n" : "1\n";
    return NULL;
}

static const char *setting_file(const char *path) {
    if (strcmp(path, PARANOID) == 0) return getenv("FAKE_PMU_PARANOID");
    if (strcmp(path, "/proc/sys/kernel/yama/ptrace_scope") == 0) return getenv("FAKE_PMU_YAMA");
    /* A kernel with a real PMU lowers this by itself, which would lengthen the periods. */
    if (strcmp(path, "/proc/sys/kernel/perf_event_max_sample_rate") == 0) return "100000\n";
    return NULL;
}

int memfd_create(const char *name, unsigned flags) {
    REAL(memfd_create);
    if (!getenv("FAKE_PMU_NO_MEMFD") || strcmp(name, "fake-pmu") == 0) return real(name, flags);
    errno = EPERM;
    return -1;
}

static int file_holding(const char *text) {
    if (!text) {
        errno = ENOENT;
        return -1;
    }
    int fd = memfd_create("fake-pmu", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, text, strlen(text), 0) < 0) abort();
    return fd;
}

/* `moved` holds PATH_MAX bytes. */
static const char *move_tracefs(const char *path, char *moved) {
    const char *rest = after(path, TRACEFS), *folder = getenv("FAKE_PMU_TRACEFS");
    if (after(path, "/sys/kernel/debug/tracing") && folder) return "";
    if (!rest || !folder) return path;
    snprintf(moved, PATH_MAX, "%s%s", folder, rest);
    return moved;
}

int open(const char *path, int flags, ...) {
    REAL(open);
    va_list arguments;
    va_start(arguments, flags);
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);

    if (strcmp(path, "/proc/cpuinfo") == 0) return file_holding(fake_cpu()->cpuinfo);
    if (after(path, PMUS)) return file_holding(pmu_file(after(path, PMUS)));
    if (setting_file(path)) return file_holding(setting_file(path));
    const char *cache = after(path, CPUS) ? strstr(path, "/cache/") : NULL;
    if (cache && getenv("FAKE_PMU_CACHES"))
        return file_holding(fake_cache_file(after(cache, "/cache/")));
    char moved[PATH_MAX];
    return real(move_tracefs(path, moved), flags, mode);
}

/* PAPI turns itself off above level 2 even for root, whom the real kernel lets through. */
FILE *fopen(const char *path, const char *mode) {
    REAL(fopen);
    if (strcmp(path, PARANOID) != 0) return real(path, mode);
    return fdopen(file_holding(setting_file(path) ? setting_file(path) : "2\n"), mode);
}

static void rename_match(char **match, const char *prefix, const char *rest, const char *end) {
    char *renamed = NULL;
    if (asprintf(&renamed, "%s%s%s", prefix, rest, end) < 0) abort();
    free(*match);
    *match = renamed;
}

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    REAL(glob);
    if (after(pattern, PMUS)) {
        if (!fake_cpu()->small_core_weights) return GLOB_NOMATCH;
        /* Any two matches will do for a result that globfree can free. */
        if (real("/{proc,sys}", GLOB_BRACE | GLOB_NOCHECK, NULL, found) != 0) abort();
        rename_match(&found->gl_pathv[0], PMUS, small_pmu(), "cpus");
        rename_match(&found->gl_pathv[1], PMUS, big_pmu(), "cpus");
        return 0;
    }
    char moved[PATH_MAX];
    const char *actual = move_tracefs(pattern, moved), *folder = getenv("FAKE_PMU_TRACEFS");
    int result = real(actual, flags, on_error, found);
    for (size_t i = 0; result == 0 && folder && actual == moved && i < found->gl_pathc; i++)
        rename_match(&found->gl_pathv[i], TRACEFS, after(found->gl_pathv[i], folder), "");
    return result;
}
