#include "counters/sim/translator/translator.h"

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/proc_status.h"
#include "counters/sim/translator/boot.h"
#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/service/service.h"
#include "counters/sim/translator/stopped_task.h"
#include "counters/task_hooks.h"

enum { LONGEST_START_NS = 2000 * 1000 * 1000 };

static const char *const native_reasons[NATIVE_REASONS] = {
#define REASON(name, text) [name] = (text),
#include "counters/sim/translator/native_reasons.def"
#undef REASON
};

struct translator_counter {
    struct engine_counter counter;
    struct translator *translator;
    struct lease lease;
    const struct sample_sink *sink;
    pid_t tid;
    uint64_t boot_ns; /* when it was attached, if that was at an exec; else 0 */
    bool rescued;     /* from a fault of our own; a second one is let through */
    struct translator_counter *prev, *next;
};

struct translator {
    struct engine engine;
    struct source *source;
    struct run_settings settings;
    struct shared_file runtime;
    struct code_cache cache;
    struct exchange_file exchange;
    struct service *service; /* started by the first program */
    pid_t starting;          /* the program that plan_exec has just accepted */
    char starting_name[PROGRAM_NAME_SIZE];
    struct translator_counter *counters;
};

/* ---- Tasks ---- */

static void path_of(const struct shared_file *file, char *path) {
    snprintf(path, BOOT_PATH_SIZE, "/proc/%d/fd/%d", getpid(), file->fd);
}

static bool start_program(struct translator *translator, const struct target *target,
                          uint64_t ticket, struct error *error) {
    if (!translator->service &&
        !(translator->service = service_start(&translator->cache, &translator->exchange, error)))
        return false;
    struct boot boot = {
        .runtime_size = runtime_image_size(),
        .cache_size = translator->cache.file.size,
        .exchange_size = translator->exchange.file.size,
        .ticket = ticket,
    };
    boot.reservation_size = IMAGE_ALIGNMENT + IMAGE_CACHE + boot.cache_size + boot.exchange_size;
    path_of(&translator->runtime, boot.runtime_path);
    path_of(&translator->cache.file, boot.cache_path);
    path_of(&translator->exchange.file, boot.exchange_path);
    memcpy(boot.name, translator->starting_name, sizeof boot.name);
    return boot_program(target->tid, &boot, &translator->settings, target->sink, error);
}

static bool start_task(const struct translator *translator, const struct target *target,
                       uint64_t ticket, struct error *error) {
    if (!stopped_task_give_ticket(target->tid, ticket))
        return error_set(error, errno, "not simulated");
    /* tgkill finds a task in the thread group of its own id only if it is a process. */
    if (translator->settings.sampled_count >= 0 && tgkill(target->tid, target->tid, 0) == 0)
        boot_announce_mappings(target->tid, &translator->settings, target->sink);
    return true;
}

static struct engine_counter *translator_attach(struct engine *engine, const struct target *target,
                                                struct error *error) {
    struct translator *translator = (struct translator *)engine;
    bool boots = translator->starting == target->tid;
    translator->starting = 0;
    if (!boots && !stopped_task_awaits_ticket(target->tid)) {
        error_set(error, errno, "not simulated");
        return NULL;
    }
    struct lease lease;
    if (!exchange_lend(&translator->exchange, target->tid, &lease)) {
        error_set(error, ENOSPC, "the simulator counts no more than %u tasks at once",
                  translator->exchange.slot_count);
        return NULL;
    }
    if (boots ? !start_program(translator, target, lease.ticket, error)
              : !start_task(translator, target, lease.ticket, error)) {
        exchange_take_back(&translator->exchange, &lease);
        return NULL;
    }
    struct translator_counter *counter = xcalloc(1, sizeof *counter);
    *counter = (struct translator_counter){.translator = translator,
                                           .lease = lease,
                                           .sink = target->sink,
                                           .tid = target->tid,
                                           .boot_ns = boots ? clock_ns(CLOCK_MONOTONIC) : 0};
    DL_APPEND(translator->counters, counter);
    return &counter->counter;
}

/* A program that is still starting has run none of its own instructions, so its zeroes are true.
 * One that has failed to can't say so, but it has then reached another stop, or taken too long. */
static bool failed_to_start(const struct translator_counter *counter) {
    if (!counter->boot_ns || LOAD_ACQUIRE(counter->lease.slot->thread)) return false;
    return clock_ns(CLOCK_MONOTONIC) - counter->boot_ns > LONGEST_START_NS ||
           stopped_task_is_stopped_or_gone(counter->tid);
}

static enum count_state translator_read(struct engine_counter *base, uint64_t counts[SIM_COUNTS],
                                        const char **reason) {
    struct translator_counter *counter = (struct translator_counter *)base;
    const struct slot *slot = counter->lease.slot;
    uint32_t native = LOAD_ACQUIRE(slot->native_reason);
    lease_read(&counter->lease);
    memcpy(counts, counter->lease.counts, sizeof counter->lease.counts);
    if (failed_to_start(counter)) {
        *reason = "the simulator had not started in it";
        return COUNT_NOT_COUNTED;
    }
    if (native == NATIVE_NONE) return COUNT_EXACT;
    *reason = native_reasons[native < NATIVE_REASONS ? native : NATIVE_OWN_FAULT];
    source_notice(counter->translator->source, "%.*s left the simulator and went on natively: %s",
                  PROGRAM_NAME_SIZE, slot->name, *reason);
    return COUNT_PARTIAL;
}

static void translator_release(struct engine_counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    exchange_take_back(&counter->translator->exchange, &counter->lease);
    DL_DELETE(counter->translator->counters, counter);
    free(counter);
}

static bool is_limited(pid_t pid, int resource, rlim_t least) {
    struct rlimit limit;
    return prlimit(pid, resource, NULL, &limit) == 0 && limit.rlim_cur < least;
}

static void translator_plan_exec(struct engine *engine, const struct image *image,
                                 struct exec_plan *plan) {
    struct translator *translator = (struct translator *)engine;
    if (is_limited(image->pid, RLIMIT_AS, LEAST_ADDRESS_LIMIT) ||
        is_limited(image->pid, RLIMIT_DATA, LEAST_DATA_LIMIT)) {
        *plan = (struct exec_plan){.action = EXEC_UNCOUNTED,
                                   .reason = native_reasons[NATIVE_MEMORY_LIMIT],
                                   .unexpected = true};
        return;
    }
    *plan = (struct exec_plan){.action = EXEC_COUNT};
    translator->starting = image->pid;
    snprintf(translator->starting_name, sizeof translator->starting_name, "%s",
             basename(image->argv[0] ? image->argv[0] : ""));
}

static void translator_drain(struct engine_counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    if (counter->sink) lease_drain(&counter->lease, &counter->translator->settings, counter->sink);
}

static void translator_drain_all(struct engine *engine) {
    struct translator_counter *counter;
    DL_FOREACH (((struct translator *)engine)->counters, counter)
        translator_drain(&counter->counter);
}

/* ---- Hooks ---- */

static bool on_core_signal(struct counter *base, int signal) {
    struct translator_counter *counter = (struct translator_counter *)base;
    const struct cache_header *cache = counter->translator->cache.header;
    uint64_t thread = LOAD_ACQUIRE(counter->lease.slot->thread);
    struct proc_status status;
    if (!thread || !proc_status_read(counter->tid, &status) ||
        (status.caught | status.ignored) >> (signal - 1) & 1)
        return false;
    if (!counter->rescued && stopped_task_rescue(counter->tid, thread, cache))
        return counter->rescued = true;
    stopped_task_show_program(counter->tid, thread, cache);
    return false;
}

static void on_detaching(struct counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    lease_let_go(&counter->lease);
    stopped_task_kick(counter->tid, LOAD_ACQUIRE(counter->lease.slot->thread));
}

/* ---- The engine ---- */

static void translator_destroy(struct engine *engine) {
    struct translator *translator = (struct translator *)engine;
    if (translator->service) service_stop(translator->service);
    exchange_destroy(&translator->exchange);
    code_cache_destroy(&translator->cache);
    shared_file_destroy(&translator->runtime);
    free(translator);
}

static const struct engine_ops translator_ops = {
    .attach = translator_attach,
    .read = translator_read,
    .release = translator_release,
    .plan_exec = translator_plan_exec,
    .drain = translator_drain,
    .drain_all = translator_drain_all,
    .destroy = translator_destroy,
};

static const struct task_hooks translator_hooks = {.core_signal = on_core_signal,
                                                   .detaching = on_detaching};

static bool describe_machine(struct run_settings *settings, struct error *error) {
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    settings->has_xsave = ecx & bit_OSXSAVE;
    char text[64] = "";
    file_read(text, sizeof text, "/sys/kernel/mm/transparent_hugepage/enabled");
    settings->always_huge = strstr(text, "[always]");
    if (__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) && (ecx & bit_LAHF_LM)) return true;
    error_set(error, 0, "the translator needs the lahf instruction, which this CPU lacks");
    return error_remedy(error, "use --sim-engine=valgrind");
}

/* A file of its own, so that a process which has gone native keeps no more than this alive. */
static bool share_runtime(struct shared_file *file, struct error *error) {
    if (!shared_file_create(file, "papitree-runtime", runtime_image_size(), OTHERS_READ, error))
        return false;
    memcpy(file->memory, runtime_image(), runtime_image_size());
    return true;
}

struct engine *translator_engine_open(struct source *source, const struct sim_settings *settings,
                                      struct error *error) {
    struct translator *translator = xcalloc(1, sizeof *translator);
    translator->engine = (struct engine){&translator_ops, &translator_hooks};
    translator->source = source;
    translator->settings = (struct run_settings){
        .model = settings->model, .sampled_count = settings->sampled_count, .data = settings->data};
    if (describe_machine(&translator->settings, error) &&
        code_cache_create(&translator->cache, &translator->settings, error) &&
        exchange_create(&translator->exchange, &translator->settings, error) &&
        share_runtime(&translator->runtime, error))
        return &translator->engine;
    translator_destroy(&translator->engine);
    return NULL;
}
