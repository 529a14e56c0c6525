#include "counters/sim/translator/compartments.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utlist.h>

#include "base/memory.h"
#include "base/task_maps.h"
#include "counters/sim/translator/runtime_image.h"

/* A build that sandboxes each step has new namespaces for every one. */
enum { MOST_IDLE = 8 };

static void destroy(struct compartment *compartment) {
    if (compartment->service) service_stop(compartment->service);
    exchange_destroy(&compartment->exchange);
    code_cache_destroy(&compartment->cache);
    shared_file_destroy(&compartment->runtime);
    free(compartment);
}

/* A file of its own, so that a process which has gone native keeps no more than this alive. */
static bool share_runtime(struct shared_file *file, struct error *error) {
    if (!shared_file_create(file, "papitree-runtime", runtime_image_size(), OTHERS_READ, error))
        return false;
    memcpy(file->memory, runtime_image(), runtime_image_size());
    return true;
}

struct service_launch {
    struct compartment *compartment;
    const struct credentials *ours;
    struct error *error;
};

static void *start_with_less_access(void *argument) {
    struct service_launch *launch = argument;
    struct compartment *compartment = launch->compartment;
    if (credentials_adopt(launch->ours, &compartment->credentials))
        compartment->service =
            service_start(&compartment->cache, &compartment->exchange, launch->error);
    else
        error_set(launch->error, errno,
                  "the translator's thread cannot give up its capabilities: %s", strerror(errno));
    return NULL;
}

/* Any task of the compartment can have the service open files and read /proc. A thread inherits its
 * creator's credentials, so a short-lived one takes on the compartment's and then starts it. */
static bool start_service(const struct compartments *set, struct compartment *compartment,
                          struct error *error) {
    if (!set->own) {
        compartment->service = service_start(&compartment->cache, &compartment->exchange, error);
        return compartment->service;
    }
    struct service_launch launch = {compartment, &set->own->credentials, error};
    pthread_t thread;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&thread, NULL, start_with_less_access, &launch);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (code)
        return error_set(error, code, "the translator's thread cannot start: %s", strerror(code));
    pthread_join(thread, NULL);
    return compartment->service;
}

static struct compartment *add(struct compartments *set, const struct credentials *credentials,
                               struct error *error) {
    struct compartment *compartment = xcalloc(1, sizeof *compartment);
    compartment->credentials = *credentials;
    if (!code_cache_create(&compartment->cache, set->settings, error) ||
        !exchange_create(&compartment->exchange, set->settings, error) ||
        !share_runtime(&compartment->runtime, error) || !start_service(set, compartment, error)) {
        destroy(compartment);
        return NULL;
    }
    compartment->cache.header->idle = set->idle;
    DL_PREPEND(set->list, compartment);
    return compartment;
}

bool compartments_create(struct compartments *set, const struct run_settings *settings,
                         const struct credentials *ours, struct error *error) {
    *set = (struct compartments){.settings = settings};
    set->own = add(set, ours, error);
    return set->own;
}

void compartments_destroy(struct compartments *set) {
    struct compartment *compartment, *next;
    DL_FOREACH_SAFE (set->list, compartment, next) destroy(compartment);
}

void compartments_set_idle(struct compartments *set, bool idle) {
    struct compartment *compartment;
    set->idle = idle;
    DL_FOREACH (set->list, compartment) STORE_RELEASE(compartment->cache.header->idle, idle);
}

static void drop_least_recent(struct compartments *set) {
    struct compartment *compartment, *oldest = NULL;
    size_t idle = 0;
    DL_FOREACH (set->list, compartment) {
        if (compartment->task_count > 0 || compartment == set->own) continue;
        oldest = compartment;
        idle++;
    }
    if (idle <= MOST_IDLE) return;
    DL_DELETE(set->list, oldest);
    destroy(oldest);
}

struct compartment *compartments_for(struct compartments *set,
                                     const struct credentials *credentials, struct error *error) {
    struct compartment *compartment;
    DL_FOREACH (set->list, compartment)
        if (credentials_compare(&compartment->credentials, credentials) == SAME_CREDENTIALS)
            return compartment;
    return add(set, credentials, error);
}

static struct compartment *owner_of(const struct compartments *set, const struct mapping *mapping) {
    struct compartment *compartment;
    struct stat file;
    DL_FOREACH (set->list, compartment)
        if (fstat(compartment->cache.file.fd, &file) == 0 && file.st_ino == mapping->inode) break;
    return compartment;
}

struct compartment *compartments_mapped_by(const struct compartments *set, pid_t tid) {
    struct task_maps_reader maps;
    if (!task_maps_begin(&maps, tid)) return NULL;
    struct compartment *found = NULL;
    for (struct mapping mapping; !found && task_maps_read(&maps, &mapping);)
        if (strstr(mapping.path, "/memfd:papitree-")) found = owner_of(set, &mapping);
    task_maps_end(&maps);
    return found;
}

void compartments_add_task(struct compartment *compartment) {
    compartment->task_count++;
}

void compartments_remove_task(struct compartments *set, struct compartment *compartment) {
    compartment->task_count--;
    DL_DELETE(set->list, compartment);
    DL_PREPEND(set->list, compartment);
    drop_least_recent(set);
}
