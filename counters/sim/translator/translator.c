/* The translator as an engine: starts the runtime in each program, and lends each task a slot. */
#include <asm/prctl.h>
#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc_status.h"
#include "counters/sim/engine.h"
#include "counters/sim/geometry.h"
#include "counters/sim/translator/boot.h"
#include "counters/sim/translator/handover.h"
#include "counters/sim/translator/join/enter.h"
#include "counters/sim/translator/join/sweep.h"
#include "counters/sim/translator/native_reasons.h"
#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/stopped_task.h"
#include "counters/task_hooks.h"

enum { LONGEST_START_NS = 2000 * 1000 * 1000 };

struct translator_counter {
    struct engine_counter counter;
    struct translator *translator;
    struct compartment *compartment;
    struct slot_lease lease;
    const struct sample_sink *sink;
    pid_t tid;
    uint64_t boot_ns; /* when it was attached, if the runtime may yet fail to start; else 0 */
    bool awaits_handover;
    bool rescued; /* from a fault of our own; a second one is let through */
    struct translator_counter *prev, *next;
};

/* The program that is at its exec stop, from admit until attach. */
struct next_program {
    pid_t pid; /* 0 until plan_exec has accepted it */
    struct credentials credentials;
    bool needs_handover;
    char name[PROGRAM_NAME_SIZE];
};

struct translator {
    struct engine engine;
    struct source *source;
    struct run_settings settings;
    struct compartments compartments;
    struct next_program next;
    struct translator_counter *counters;
    struct entrance entrance;
    struct error refusal; /* why the last running process could not be entered */
    bool has_joined;
    pid_t *detached; /* since then: the processes to sweep */
    size_t detached_count;
};

/* ---- Tasks ---- */

static void path_of(const struct shared_file *file, char *path) {
    snprintf(path, BOOT_PATH_SIZE, "/proc/%d/fd/%d", getpid(), file->fd);
}

static struct boot boot_for(const struct next_program *next,
                            const struct compartment *compartment) {
    struct boot boot = {
        .runtime_size = runtime_image_size(),
        .cache_size = compartment->cache.file.size,
        .exchange_size = compartment->exchange.receiver.file.size,
        .receives = next->needs_handover,
    };
    boot.reservation_size = IMAGE_ALIGNMENT + IMAGE_CACHE + boot.cache_size + boot.exchange_size;
    path_of(&compartment->runtime, boot.paths[BOOT_RUNTIME]);
    path_of(&compartment->cache.file, boot.paths[BOOT_CACHE]);
    path_of(&compartment->exchange.receiver.file, boot.paths[BOOT_EXCHANGE]);
    memcpy(boot.name, next->name, sizeof boot.name);
    return boot;
}

static bool start_program(const struct translator *translator,
                          const struct compartment *compartment, const struct target *target,
                          uint64_t ticket, struct error *error) {
    struct boot boot = boot_for(&translator->next, compartment);
    boot.ticket = ticket;
    return boot_program(target->tid, &boot, &translator->settings, target->sink, error);
}

static bool start_task(struct translator *translator, const struct target *target, uint64_t ticket,
                       struct error *error) {
    if (entrance_awaits(&translator->entrance, target->tid)) {
        if (!entrance_send(&translator->entrance, ticket, error)) return false;
    } else if (!stopped_task_give_ticket(target->tid, ticket)) {
        return error_set(error, errno, "not simulated");
    }
    /* tgkill finds a task in the thread group of its own id only if it is a process. */
    if (translator->settings.sampled_count >= 0 && tgkill(target->tid, target->tid, 0) == 0)
        boot_announce_mappings(target->tid, &translator->settings, target->sink);
    return true;
}

/* A new task is in its creator's compartment. Most runs have only one, and a process that makes
 * many threads has long maps. */
static struct compartment *inherited_compartment(const struct translator *translator, pid_t tid) {
    const struct compartments *set = &translator->compartments;
    if (!set->list->next) return set->own;
    struct proc_status status;
    struct translator_counter *leader = NULL;
    if (proc_status_read(tid, &status) && status.pid != tid)
        DL_SEARCH_SCALAR(translator->counters, leader, tid, status.pid);
    return leader ? leader->compartment : compartments_mapped_by(set, tid);
}

static struct compartment *compartment_of_task(const struct translator *translator, pid_t tid,
                                               struct error *error) {
    struct compartment *compartment =
        stopped_task_awaits_ticket(tid) ? inherited_compartment(translator, tid) : NULL;
    if (!compartment) error_set(error, errno, "not simulated");
    return compartment;
}

/* Once its last thread has been sent in, a joined process can no longer turn back. */
static void note_admission(struct translator_counter *last, size_t thread_count) {
    for (; thread_count > 0; thread_count--, last = last->prev) last->boot_ns = 0;
}

static struct engine_counter *translator_attach(struct engine *engine, const struct target *target,
                                                struct error *error) {
    struct translator *translator = (struct translator *)engine;
    struct next_program *next = &translator->next;
    bool boots = next->pid == target->tid;
    bool joins = entrance_awaits(&translator->entrance, target->tid);
    size_t joined_threads = translator->entrance.thread_count;
    next->pid = 0;
    struct compartment *compartment =
        boots || joins ? compartments_for(&translator->compartments, &next->credentials, error)
                       : compartment_of_task(translator, target->tid, error);
    if (!compartment) return NULL;
    struct slot_lease lease;
    if (!exchange_lend_slot(&compartment->exchange, target->tid, &lease, error)) {
        entrance_close(&translator->entrance);
        return NULL;
    }
    if (boots ? !start_program(translator, compartment, target, lease.ticket, error)
              : !start_task(translator, target, lease.ticket, error)) {
        exchange_take_slot_back(&compartment->exchange, &lease);
        return NULL;
    }
    struct translator_counter *counter = xcalloc(1, sizeof *counter);
    *counter =
        (struct translator_counter){.translator = translator,
                                    .compartment = compartment,
                                    .lease = lease,
                                    .sink = target->sink,
                                    .tid = target->tid,
                                    .boot_ns = boots || joins ? clock_ns(CLOCK_MONOTONIC) : 0,
                                    .awaits_handover = boots && next->needs_handover};
    if (translator->settings.model.traces_reuse)
        counter->counter.counter.reuse = &counter->lease.tally.reuse;
    DL_APPEND(translator->counters, counter);
    if (joins && !translator->entrance.tids) note_admission(counter, joined_threads);
    compartments_add_task(compartment);
    return &counter->counter;
}

/* The runtime fills in slot->thread before the program's first instruction, so until then counts of
 * zero are true. A boot that fails reports nothing, and the program runs natively. That is taken to
 * have happened once the task is found in a later ptrace stop, or dead, or LONGEST_START_NS is up.
 */
static bool failed_to_start(const struct translator_counter *counter) {
    if (!counter->boot_ns || LOAD_ACQUIRE(exchange_slot(&counter->lease)->thread)) return false;
    return clock_ns(CLOCK_MONOTONIC) - counter->boot_ns > LONGEST_START_NS ||
           (!counter->awaits_handover && stopped_task_is_stopped_or_gone(counter->tid));
}

static enum count_state translator_read(struct engine_counter *base, uint64_t counts[SIM_COUNTS],
                                        const char **reason) {
    struct translator_counter *counter = (struct translator_counter *)base;
    const struct slot *slot = exchange_slot(&counter->lease);
    uint32_t native = LOAD_ACQUIRE(slot->native_reason);
    receiver_read(&counter->lease);
    memcpy(counts, counter->lease.tally.counts, sizeof counter->lease.tally.counts);
    if (failed_to_start(counter)) {
        *reason = "the simulator could not start in it";
        return COUNT_NOT_COUNTED;
    }
    if (native == NATIVE_NONE) return COUNT_EXACT;
    *reason = native_reason(native);
    source_notice(counter->translator->source, "%.*s left the simulator and went on natively: %s",
                  PROGRAM_NAME_SIZE, slot->name, *reason);
    return COUNT_PARTIAL;
}

static struct estimate translator_estimate(const struct engine_counter *base,
                                           enum sim_count count) {
    const struct model_tally *tally = &((const struct translator_counter *)base)->lease.tally;
    if (!model_estimates(count)) return (struct estimate){0};
    struct estimate estimate = {.work =
                                    tally->counts[SIM_INSTRUCTIONS] + tally->counts[SIM_ACCESSES],
                                .skipped_work = tally->errors.skipped_work,
                                .bias = (double)tally->errors.bias[count]};
    memcpy(&estimate.squared_noise, &tally->errors.squared_noise[count], sizeof(double));
    return estimate;
}

static void translator_release(struct engine_counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    exchange_take_slot_back(&counter->compartment->exchange, &counter->lease);
    service_task_ended(counter->compartment->service, counter->tid);
    compartments_remove_task(&counter->translator->compartments, counter->compartment);
    DL_DELETE(counter->translator->counters, counter);
    free(counter);
}

/* /proc/PID/fd is the quicker way to the memfds, but a task may open it only if it could trace
 * papitree, and another mount namespace may have another /proc. */
static const char *translator_admit(struct engine *engine, const struct credentials *theirs) {
    struct translator *translator = (struct translator *)engine;
    const struct credentials *ours = &translator->compartments.own->credentials;
    bool same = credentials_compare(ours, theirs) == SAME_CREDENTIALS;
    bool proc_will_do =
        same && ours->mount_namespace == theirs->mount_namespace && prctl(PR_GET_DUMPABLE) == 1;
    translator->next = (struct next_program){
        .credentials = *theirs, .needs_handover = !proc_will_do && handover_is_possible()};
    if (same || translator->next.needs_handover) return NULL;
    return "it has another user, capabilities, namespace or root than papitree; run papitree with "
           "the same, or allow pidfd_getfd (Linux 5.6; in a container, --cap-add SYS_PTRACE)";
}

static bool is_limited(pid_t pid, int resource, rlim_t least) {
    struct rlimit limit;
    return prlimit(pid, resource, NULL, &limit) == 0 && limit.rlim_cur < least;
}

static void plan_entry(struct translator *translator, const struct image *image,
                       struct exec_plan *plan) {
    struct error *error = &translator->refusal;
    struct compartment *compartment =
        compartments_for(&translator->compartments, &translator->next.credentials, error);
    translator->has_joined = true;
    if (compartment) {
        struct boot boot = boot_for(&translator->next, compartment);
        if (entrance_open(&translator->entrance, image->running_threads,
                          image->running_thread_count, &boot, compartment, error))
            return;
    }
    *plan =
        (struct exec_plan){.action = EXEC_UNCOUNTED, .reason = error->cause, .unexpected = true};
}

static void translator_plan_exec(struct engine *engine, const struct image *image,
                                 struct exec_plan *plan) {
    struct translator *translator = (struct translator *)engine;
    if (is_limited(image->pid, RLIMIT_AS, LEAST_ADDRESS_LIMIT) ||
        is_limited(image->pid, RLIMIT_DATA, LEAST_DATA_LIMIT)) {
        *plan = (struct exec_plan){.action = EXEC_UNCOUNTED,
                                   .reason = native_reason(NATIVE_MEMORY_LIMIT),
                                   .unexpected = true};
        return;
    }
    *plan = (struct exec_plan){.action = EXEC_COUNT};
    snprintf(translator->next.name, sizeof translator->next.name, "%s",
             basename(image->argv[0] ? image->argv[0] : ""));
    if (image->running_threads)
        plan_entry(translator, image, plan);
    else
        translator->next.pid = image->pid;
}

static void translator_drain(struct engine_counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    struct receiver *receiver = &counter->compartment->exchange.receiver;
    if (!counter->sink) return;
    receiver_drain(receiver, &counter->lease, counter->sink);
    edges_read(receiver, &counter->lease, counter->sink);
}

static void translator_drain_all(struct engine *engine) {
    struct translator_counter *counter;
    DL_FOREACH (((struct translator *)engine)->counters, counter)
        if (counter->sink)
            receiver_drain(&counter->compartment->exchange.receiver, &counter->lease,
                           counter->sink);
}

/* ---- Hooks ---- */

static bool on_core_signal(struct counter *base, int signal) {
    struct translator_counter *counter = (struct translator_counter *)base;
    const struct cache_header *cache = counter->compartment->cache.header;
    uint64_t thread = LOAD_ACQUIRE(exchange_slot(&counter->lease)->thread);
    struct proc_status status;
    if (!thread || !proc_status_read(counter->tid, &status) ||
        (status.caught | status.ignored) >> (signal - 1) & 1)
        return false;
    if (stopped_task_fix_up(counter->tid, thread, cache)) return true;
    if (!counter->rescued && stopped_task_rescue(counter->tid, thread, cache))
        return counter->rescued = true;
    stopped_task_show_program(counter->tid, thread, cache);
    return false;
}

static bool wants_syscall_stops(struct counter *base) {
    return ((struct translator_counter *)base)->awaits_handover;
}

static void on_syscall_stop(struct counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    counter->awaits_handover = !handover_step(counter->tid, counter->compartment);
}

static void on_spawned(struct counter *base, pid_t child) {
    exchange_note_slotless(&((struct translator_counter *)base)->compartment->exchange, child);
}

static void on_detaching(struct counter *base) {
    struct translator_counter *counter = (struct translator_counter *)base;
    struct translator *translator = counter->translator;
    struct proc_status status;
    if (translator->has_joined && proc_status_read(counter->tid, &status) &&
        status.pid == counter->tid)
        *APPEND(translator->detached, translator->detached_count) = counter->tid;
    receiver_stop_listening(&counter->lease);
    stopped_task_hide_interruption(counter->tid);
    stopped_task_kick(counter->tid, LOAD_ACQUIRE(exchange_slot(&counter->lease)->thread));
}

static void before_joining(pid_t pid) {
    sweep_process(pid);
}

/* ---- The engine ---- */

static void translator_set_idle(struct engine *engine, bool idle) {
    compartments_set_idle(&((struct translator *)engine)->compartments, idle);
}

static void translator_finish(struct engine *engine) {
    struct translator *translator = (struct translator *)engine;
    for (size_t i = 0; i < translator->detached_count; i++)
        if (!sweep_process(translator->detached[i]))
            source_notice(
                translator->source,
                "process %d keeps some of the simulator's memory until it is joined again",
                translator->detached[i]);
}

static void translator_destroy(struct engine *engine) {
    struct translator *translator = (struct translator *)engine;
    compartments_destroy(&translator->compartments);
    free(translator->detached);
    free(translator);
}

static const struct engine_ops translator_ops = {
    .attach = translator_attach,
    .read = translator_read,
    .estimate = translator_estimate,
    .release = translator_release,
    .admit = translator_admit,
    .plan_exec = translator_plan_exec,
    .drain = translator_drain,
    .drain_all = translator_drain_all,
    .set_idle = translator_set_idle,
    .finish = translator_finish,
    .destroy = translator_destroy,
};

static const struct task_hooks translator_hooks = {
    .core_signal = on_core_signal,
    .wants_syscall_stops = wants_syscall_stops,
    .syscall_stop = on_syscall_stop,
    .spawned = on_spawned,
    .detaching = on_detaching,
    .joining = before_joining,
};

static bool describe_machine(struct run_settings *settings, struct error *error) {
    unsigned eax, ebx, ecx = 0, edx;
    __get_cpuid(1, &eax, &ebx, &ecx, &edx);
    settings->has_xsave = ecx & bit_OSXSAVE;
    settings->always_huge = huge_pages_are_always_on();
    if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) || !(ecx & bit_LAHF_LM))
        error_set(error, 0, "the translator needs the lahf instruction, which this CPU lacks");
    else if (syscall(SYS_arch_prctl, ARCH_SET_GS, 0) != 0)
        error_set(
            error, errno,
            "the translator needs arch_prctl(ARCH_SET_GS), which this kernel or sandbox refuses");
    else
        return true;
    return error_classify(error, ERROR_UNSUPPORTED);
}

struct engine *translator_engine_open(struct source *source, const struct sim_settings *settings,
                                      struct error *error) {
    struct translator *translator = xcalloc(1, sizeof *translator);
    translator->engine = (struct engine){&translator_ops, &translator_hooks};
    translator->source = source;
    /* The light form doesn't say which unit it leaves, as counting by function needs. */
    bool functions = settings->sampled_count >= 0 && !settings->fast;
    translator->settings = (struct run_settings){
        .model = settings->model,
        .sampled_count = settings->sampled_count,
        .data = settings->data,
        .functions = functions,
        .fast = settings->fast,
        .has_light_form = (settings->fast || settings->windowed) && !functions};
    if (describe_machine(&translator->settings, error) &&
        compartments_create(&translator->compartments, &translator->settings,
                            &settings->credentials, error))
        return &translator->engine;
    free(translator);
    return NULL;
}
