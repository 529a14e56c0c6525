/* Processes that compete for a cache. Each worker walks its own shuffled ring of KIB kibibytes.
 *
 *   neighbours together WORKERS KIB LAPS   side by side
 *   neighbours in-turn  WORKERS KIB LAPS   one after the other
 *   neighbours relay    WORKERS KIB LAPS   all on one CPU, each handing over after a lap */
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, MOST_WORKERS = 64 };

struct line {
    _Alignas(64) struct line *next;
};

/* Sattolo's shuffle gives a single cycle. */
static struct line *make_ring(long lines) {
    size_t size = (lines * sizeof(struct line) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    struct line *ring = aligned_alloc(HUGE_PAGE, size);
    madvise(ring, size, MADV_HUGEPAGE);
    for (long i = 0; i < lines; i++) ring[i].next = ring + i;
    unsigned long state = 1;
    for (long i = lines - 1; i > 0; i--) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        struct line *other = ring + (state >> 33) % i, *next = ring[i].next;
        ring[i].next = other->next;
        other->next = next;
    }
    return ring;
}

/* In a relay, each lap takes a byte from one pipe and passes it to the next. */
static int work(long lines, long laps, const int *from, const int *to) {
    struct line *start = make_ring(lines), *line = start;
    char baton;
    for (long lap = 0; lap < laps; lap++) {
        if (from && read(from[0], &baton, 1) != 1) return 1;
        for (long i = 0; i < lines; i++) line = line->next;
        if (to && write(to[1], &baton, 1) != 1) return 1;
    }
    return line != start;
}

static bool start_relay(int pipes[][2], int workers) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    for (int i = 0; i < workers; i++)
        if (pipe(pipes[i]) != 0) return false;
    return sched_setaffinity(0, sizeof one, &one) == 0 && write(pipes[0][1], "", 1) == 1;
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    bool relay = strcmp(argv[1], "relay") == 0, in_turn = strcmp(argv[1], "in-turn") == 0;
    int workers = atoi(argv[2]), pipes[MOST_WORKERS][2], status = 0, failed = 0;
    if (workers < 1 || workers > MOST_WORKERS) return 2;
    if (relay && !start_relay(pipes, workers)) return 1;
    for (int i = 0; i < workers; i++) {
        if (fork() == 0)
            return work(atol(argv[3]) * 1024 / (long)sizeof(struct line), atol(argv[4]),
                        relay ? pipes[i] : NULL, relay ? pipes[(i + 1) % workers] : NULL);
        if (in_turn && wait(&status) > 0) failed |= status;
    }
    while (wait(&status) > 0) failed |= status;
    return failed != 0;
}
