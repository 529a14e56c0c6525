/* Two workers that each add to a counter, until both have made enough additions.
 *
 *   shared_line HOW DISTANCE    the counters are DISTANCE bytes apart, and HOW is one of:
 *     threads   of one process
 *     fork      two processes that inherit a shared anonymous mapping
 *     file      that each map one file, at different addresses and offsets
 *     segment   that each attach one System V segment
 *     separate  that each make a shared anonymous mapping of their own, at the same address */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 1000, ADDITIONS = 10000, MOST_AHEAD = 100, PAGE = 1 << 16 };

static volatile int *rounds_done; /* by each worker, in shared memory */

static char *map_shared(int fd, size_t size, off_t offset) {
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, offset);
    if (memory == MAP_FAILED) exit(1);
    return memory;
}

/* However busy the machine is, neither worker finishes before the other has begun. */
static void end_round(int worker) {
    rounds_done[worker]++;
    while (rounds_done[worker] - rounds_done[!worker] > MOST_AHEAD) usleep(100);
}

__attribute__((noipa)) static void *count_requests(void *counter) {
    for (int round = 0; round < ROUNDS; round++, end_round(0))
        for (int i = 0; i < ADDITIONS; i++) *(volatile long *)counter += 1;
    return NULL;
}

__attribute__((noipa)) static void *count_replies(void *counter) {
    for (int round = 0; round < ROUNDS; round++, end_round(1))
        for (int i = 0; i < ADDITIONS; i++) *(volatile long *)counter += 2;
    return NULL;
}

static int run_threads(char *memory, int distance) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, count_replies, memory + distance) != 0) return 1;
    count_requests(memory);
    return pthread_join(thread, NULL);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    const char *how = argv[1];
    int distance = atoi(argv[2]), status = 0;
    rounds_done = (int *)map_shared(-1, PAGE, 0);
    char *memory = map_shared(-1, PAGE, 0);
    if (strcmp(how, "threads") == 0) return run_threads(malloc(PAGE), distance);

    int fd = memfd_create("counters", 0);
    int segment = strcmp(how, "segment") == 0 ? shmget(IPC_PRIVATE, PAGE, 0600) : -1;
    if (ftruncate(fd, 2 * PAGE) != 0) return 1;
    bool is_child = fork() == 0;
    if (strcmp(how, "file") == 0)
        memory = is_child ? map_shared(fd, 2 * PAGE, 0) + PAGE : map_shared(fd, PAGE, PAGE);
    if (strcmp(how, "separate") == 0) memory = map_shared(-1, PAGE, 0);
    if (segment >= 0) memory = shmat(segment, NULL, 0);
    if (is_child) return count_replies(memory + distance) != NULL;
    count_requests(memory);
    wait(&status);
    if (segment >= 0) shmctl(segment, IPC_RMID, NULL);
    return status != 0;
}
