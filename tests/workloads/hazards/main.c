/* hazards NAME [N [M]]. With no NAME, lists the workloads and their answers.
 * Exit status 77 means that this system can't run the workload, and 99 that a check failed. */
#include "hazards.h"

long N, M;
char self[4096];
char **words;

static const struct hazard *const subjects[] = {spawning_hazards,
                                                threads_hazards,
                                                deaths_hazards,
                                                signals_hazards,
                                                state_hazards,
                                                counts_hazards,
                                                NULL};

static int start(const struct hazard *hazard, int argc, char **argv) {
    int sized = strcmp(hazard->name, "args") != 0;
    N = sized && argc > 2 ? atol(argv[2]) : hazard->n;
    M = sized && argc > 3 ? atol(argv[3]) : hazard->m;
    words = argv + 2;
    CHECK(N >= 0 && N <= MAX_SIZE && M >= 0 && M <= MAX_SIZE);
    CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    alarm(WATCHDOG_S);
    return hazard->run();
}

int main(int argc, char **argv) {
    for (const struct hazard *const *subject = subjects; argc > 1 && *subject; subject++)
        for (const struct hazard *hazard = *subject; hazard->name; hazard++)
            if (strcmp(argv[1], hazard->name) == 0) return start(hazard, argc, argv);

    SAY("%-15s %5s  processes, execs, extra threads, exit status, stdout\n", "NAME", "N");
    for (const struct hazard *const *subject = subjects; *subject; subject++)
        for (const struct hazard *hazard = *subject; hazard->name; hazard++)
            SAY("%-15s %5ld  %s\n", hazard->name, hazard->n, hazard->answer);
    return 2;
}
