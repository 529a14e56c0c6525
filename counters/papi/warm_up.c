#include "counters/papi/warm_up.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters/papi/papi_library.h"

static void *turn_hooks_on(void *unused) {
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .exclude_kernel = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0) close(fd);
    return unused;
}

void papi_warm_up(void) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, turn_hooks_on, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    struct error error;
    papi_library_start(&error);
    if (started) pthread_join(thread, NULL);
}
