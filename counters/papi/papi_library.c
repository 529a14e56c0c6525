#include "counters/papi/papi.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counters/obstacles.h"
#include "counters/papi/on_demand.h"

static const char COMPONENT[] = "perf_event";

/* The other components would scan the uncore PMUs, and load the libraries of any GPU. */
static void disable_other_components(void) {
    const PAPI_component_info_t *info;
    for (int i = 0; (info = libpapi.PAPI_get_component_info(i)); i++)
        if (strcmp(info->name, COMPONENT) != 0) libpapi.PAPI_disable_component(i);
}

static int start(struct error *error) {
    if (!libpapi_load(error)) return -1;
    disable_other_components();
    int result = libpapi.PAPI_library_init(PAPI_VER_CURRENT);
    if (result != PAPI_VER_CURRENT) {
        error_set(error, ENOTSUP, "PAPI does not start: %s",
                  result < 0 ? libpapi.PAPI_strerror(result)
                             : "it is not the version built against");
        return -1;
    }
    int index = libpapi.PAPI_get_component_index(COMPONENT);
    PAPI_component_info_t *component =
        (PAPI_component_info_t *)libpapi.PAPI_get_component_info(index);
    if (!component) {
        error_set(error, ENOTSUP, "PAPI was built without its perf_event component");
        return -1;
    }
    if (component->disabled) {
        int paranoid = obstacle_setting("perf_event_paranoid");
        if (paranoid > 2)
            error_set(error, ENOTSUP,
                      "PAPI turns itself off, even for root, as kernel.perf_event_paranoid is %d",
                      paranoid);
        else
            error_set(error, ENOTSUP, "PAPI does not support this CPU (%.300s)",
                      component->disabled_reason);
        return -1;
    }
    /* PAPI before 7.1 reads an attached set with rdpmc, which returns this CPU's counter. Later
     * ones still lock a page for each event. */
    component->fast_counter_read = 0;
    return index;
}

/* PAPI_shutdown is never called: it takes time quadratic in the tasks seen, and stops libpfm4. */
int papi_library_start(struct error *error) {
    static bool tried;
    static int component;
    static struct error failure;
    if (!tried) component = start(&failure);
    tried = true;
    if (component < 0) *error = failure;
    return component;
}

const char *papi_library_version(void) {
    static char text[16];
    snprintf(text, sizeof text, "%d.%d", PAPI_VERSION_MAJOR(PAPI_VERSION),
             PAPI_VERSION_MINOR(PAPI_VERSION));
    return text;
}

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
