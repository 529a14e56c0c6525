#include "tracer/cli/options.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
