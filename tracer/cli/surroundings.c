#include "tracer/cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "report/labels/label.h"

/* Slurm's is last: an mpirun inside a batch job gives every rank the job script's SLURM_PROCID. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                             "SLURM_PROCID"};

int surroundings_rank(void) {
    for (size_t i = 0; i < LENGTH(rank_variables); i++) {
        const char *text = getenv(rank_variables[i]);
        if (!text || !isdigit((unsigned char)*text)) continue;
        char *end;
        long rank = strtol(text, &end, 10);
        if (!*end && rank <= INT_MAX) return (int)rank;
    }
    return NOT_MEASURED;
}

void surroundings_record_environment(struct run *run) {
    run->environment_variables = run->environment_bytes = 0;
    for (char **variable = environ; *variable; variable++) {
        run->environment_variables++;
        run->environment_bytes += (int64_t)strlen(*variable) + 1;
    }
}

/* The first CPU's line in /proc/cpuinfo, which is "flags" on x86 and "Features" on Arm; or NULL. */
static char *read_cpu_flags(void) {
    FILE *file = fopen("/proc/cpuinfo", "re");
    char *line = NULL;
    size_t size;
    bool found = false;
    while (file && !found && getline(&line, &size, file) > 0)
        found = strncmp(line, "flags", 5) == 0 || strncmp(line, "Features", 8) == 0;
    if (file) fclose(file);
    if (found) return line;
    free(line);
    return NULL;
}

void surroundings_record_cpu_features(struct run *run) {
    /* What glibc's string and math functions, and the common crypto libraries, dispatch on. */
    static const char *const wanted[] = {
        "sse4_2",   "avx", "avx2", "fma",    "bmi2", "adx",     "erms", "fsrm", "rtm", "avx512f",
        "avx512vl", "aes", "vaes", "sha_ni", "sha2", "atomics", "sve",  "sve2", "mops"};
    char *flags = read_cpu_flags(), *rest = flags, *features = NULL;
    for (const char *flag; (flag = strsep(&rest, " \n"));)
        for (size_t i = 0; i < LENGTH(wanted); i++)
            if (strcmp(flag, wanted[i]) == 0) words_add(&features, " ", flag);
    run->cpu_features = run_text(run, features);
    free(features);
    free(flags);
}

/* The first of the CPUs that share this one's last cache, or 0 if sysfs has no caches. */
static int first_cpu_of_llc(int cpu) {
    char list[32];
    int first = 0;
    for (int index = 0;
         file_read(list, sizeof list, "/sys/devices/system/cpu/cpu%d/cache/index%d/shared_cpu_list",
                   cpu, index) > 0;
         index++)
        first = (int)strtol(list, NULL, 10);
    return first;
}

void surroundings_record_cpus(struct run *run, pid_t pid) {
    cpu_set_t allowed, llcs;
    bool is_bound =
        run->rank == NOT_MEASURED && (sched_getaffinity(pid, sizeof allowed, &allowed) == 0 ||
                                      sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    size_t count = 0;
    int *online = cpu_list_read(CPU_LIST_ONLINE, &count);
    CPU_ZERO(&llcs);
    for (size_t i = 0; online && i < count; i++) {
        if (is_bound && !CPU_ISSET(online[i], &allowed)) continue;
        run->host_cpus++;
        CPU_SET(first_cpu_of_llc(online[i]), &llcs);
    }
    run->host_llcs = CPU_COUNT(&llcs);
    free(online);
}
