/* brief_threads N: starts N threads that do nothing, one at a time. */
#include <pthread.h>
#include <stdlib.h>

static void *nothing(void *argument) {
    return argument;
}

int main(int argc, char **argv) {
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, nothing, NULL) || pthread_join(thread, NULL)) return 1;
    }
    return 0;
}
