/* titles CASE: processes and threads that name themselves. Those that wait make the file `ready`
 * first, and go on once the file `go` exists. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *arguments;
static size_t argument_size;

static void set_title(const char *title, char padding) {
    memset(arguments, padding, argument_size - 1);
    memcpy(arguments, title, strnlen(title, argument_size - 1));
}

static void await_go(void) {
    close(creat("ready", 0666));
    for (int turn = 0; access("go", F_OK) != 0 && turn < 6000; turn++) usleep(10000);
}

static void burn(long milliseconds) {
    struct timespec used = {0};
    while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

static void workers(void) {
    for (int worker = 0; worker < 5; worker++) {
        if (fork() != 0) {
            wait(NULL);
            continue;
        }
        if (worker == 0) set_title("db: writer", '\0');
        if (worker == 1) set_title("db: reader", ' ');
        if (worker == 2 || worker == 3) prctl(PR_SET_NAME, "janitor");
        if (worker == 3) execlp("true", "true", (char *)NULL);
        _exit(0);
    }
}

static void *named_thread(void *name) {
    prctl(PR_SET_NAME, name);
    burn(strcmp(name, "busy") == 0 ? 120 : 30);
    return NULL;
}

static void *lasting_thread(void *name) {
    named_thread(name);
    await_go();
    return NULL;
}

static void *exec_later(void *status) {
    await_go();
    execlp("sh", "sh", "-c", "exit $0", status, (char *)NULL);
    return NULL;
}

static pthread_t start(void *(*body)(void *), const char *text) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, (void *)text) != 0) exit(99);
    return thread;
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    arguments = argv[0];
    argument_size = strchr(argv[argc - 1], '\0') + 1 - argv[0];
    if (strcmp(argv[1], "workers") == 0) {
        workers();
    } else if (strcmp(argv[1], "master") == 0) {
        set_title("db: master ", '\0');
        await_go();
        workers();
    } else if (strcmp(argv[1], "threads") == 0) {
        pthread_join(start(named_thread, "busy"), NULL);
        pthread_join(start(named_thread, "light"), NULL);
    } else if (strcmp(argv[1], "daemon") == 0) {
        set_title("db: daemon", '\0');
        pthread_join(start(lasting_thread, "busy"), NULL);
    } else if (strcmp(argv[1], "exec-without-leader") == 0) {
        start(exec_later, "7");
        pthread_exit(NULL);
    } else if (strcmp(argv[1], "split") == 0) {
        for (char *word = strtok(argv[2], ","); word; word = strtok(NULL, ",")) continue;
    }
    return 0;
}
