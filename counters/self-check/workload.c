#include "counters/self-check/workload.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct line {
    struct line *volatile next;
    char rest[SELF_CHECK_LINE - sizeof(void *)];
};

/* In huge pages, a ring fills a physically indexed cache's sets evenly, and needs no page-table
 * walks, whose loads some CPUs count as accesses. */
static void *map_huge(size_t size) {
    const size_t huge = 2 << 20;
    size = (size + huge - 1) / huge * huge;
    char *room =
        mmap(NULL, size + huge, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return NULL;
    char *start = room + -(uintptr_t)room % huge;
    madvise(start, size, MADV_HUGEPAGE);
    return start;
}

/* The linear congruential step visits every line once, in an order that no prefetcher follows. */
static struct line *make_ring(size_t count) {
    struct line *lines = map_huge(count * sizeof *lines);
    if (!lines) return NULL;
    for (size_t i = 0; i < count; i++) lines[i].next = &lines[(i * 1664525 + 1013904223) % count];
    return lines;
}

static void follow(const struct line *line, size_t loads) {
    for (size_t i = 0; i < loads; i += 8)
        line = line->next->next->next->next->next->next->next->next;
}

static bool pin(long cpu) {
    if (cpu < 0) return true;
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    return sched_setaffinity(0, sizeof cpus, &cpus) == 0;
}

/* The parent builds the ring, so that the child's counts hold little but its loads. */
int main(int argc, char **argv) {
    size_t lines = argc == 4 ? strtoul(argv[1], NULL, 10) : 0;
    if (lines == 0) {
        fputs("this program is a part of papitree --doctor\n", stderr);
        return 2;
    }
    size_t loads = strtoul(argv[2], NULL, 10);
    /* An ignored SIGCHLD is inherited, and would leave no child to wait for. */
    signal(SIGCHLD, SIG_DFL);
    const struct line *ring = pin(strtol(argv[3], NULL, 10)) ? make_ring(lines) : NULL;
    pid_t child = ring ? fork() : -1;
    if (child == 0) {
        follow(ring, loads);
        _exit(0);
    }
    int status = 0;
    return !(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
