/* breeder THREADS: makes the file `ready`. Once `go` exists, each thread forks children without a
 * pause. They all live until `end` exists; then their number is printed. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 16, CHILDREN_EACH = 60 };

static int gate[2];
static atomic_int born;

static int exists(const char *name) {
    return access(name, F_OK) == 0;
}

static void *breed(void *unused) {
    while (!exists("go") && !exists("end")) usleep(1000);
    for (int i = 0; i < CHILDREN_EACH && !exists("end"); i++) {
        pid_t child = fork();
        if (child == 0) {
            char byte;
            close(gate[1]);
            _exit((int)read(gate[0], &byte, 1));
        }
        born += child > 0;
    }
    return unused;
}

int main(int argc, char **argv) {
    pthread_t threads[MOST_THREADS];
    int count = argc == 2 ? atoi(argv[1]) : 0;
    if (count < 1 || count > MOST_THREADS || pipe(gate) != 0) return 2;
    alarm(120);
    for (int i = 0; i < count; i++) pthread_create(&threads[i], NULL, breed, NULL);
    close(creat("ready", 0666));
    for (int i = 0; i < count; i++) pthread_join(threads[i], NULL);
    while (!exists("end")) usleep(1000);
    close(gate[1]);
    while (wait(NULL) > 0) continue;
    printf("%d\n", born);
    return 0;
}
