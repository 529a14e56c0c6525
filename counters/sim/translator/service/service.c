#include "counters/sim/translator/service/service.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc_status.h"
#include "base/spare_cpu.h"
#include "counters/sim/translator/service/translations.h"

/* Requests come in bursts, and waking a halted CPU takes longer than answering one. */
enum { POLL_NS = 4000 * 1000, LOAD_CHECK_NS = 250 * 1000, MOST_CREDIT = 5, PAUSES = 8 };

struct service {
    pthread_t thread;
    struct code_cache *cache;
    struct exchange_file *exchange;
    struct modules *modules;
    struct translations *translations;
    struct spare_cpu spare_cpu;
    uint64_t next_load_check_ns;
    int spare_credit;
    bool stopping;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
    struct task_ids {
        pid_t tid, pid;
    } task_ids[MAX_SLOTS]; /* of the last task to ask from each slot */
};

static void futex(uint32_t *word, int operation, uint32_t value) {
    syscall(SYS_futex, word, operation, value, NULL, NULL, 0);
}

/* ---- Requests ---- */

static enum native_reason find_mapping(pid_t tid, uint64_t address,
                                       struct translation_request *answer) {
    struct task_maps_reader reader;
    struct mapping mapping;
    answer->address = answer->end = 0;
    if (!task_maps_find(&reader, tid, address, &mapping))
        return task_maps_find(&reader, tid, 0, &mapping) ? NATIVE_NONE : NATIVE_UNREADABLE_CODE;
    answer->address = mapping.start;
    answer->end = mapping.executable ? mapping.end : mapping.start;
    return NATIVE_NONE;
}

static struct requester requester_in(struct service *service, uint32_t slot, uint64_t address) {
    const struct exchange_file *exchange = service->exchange;
    struct task_ids *ids = &service->task_ids[slot];
    pid_t tid = LOAD_ACQUIRE(exchange->tids[slot]);
    if (ids->tid != tid) {
        struct proc_status status;
        *ids = (struct task_ids){tid, tid && proc_status_read(tid, &status) ? status.pid : tid};
    }
    return (struct requester){
        .tid = tid, .pid = ids->pid, .address = address, .slot = slot, .exchange = exchange};
}

/* Works on a copy, since the task could change its request meanwhile. */
static enum native_reason answer(struct service *service, uint32_t slot,
                                 struct translation_request *shared) {
    struct translation_request request;
    memcpy(&request, shared, sizeof request);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    struct requester requester = requester_in(service, slot, request.address);
    if (!requester.tid) return NATIVE_LET_GO;
    enum form form = request.form ? FORM_LIGHT : FORM_FULL;
    switch (request.kind) {
    case REQUEST_MODULE:
        return modules_add(service->modules, &request.key, &requester) ? NATIVE_NONE
                                                                       : NATIVE_UNREADABLE_CODE;
    case REQUEST_ENTRY:
        return translations_add_entry(service->translations, request.module, request.offset, form,
                                      &requester);
    case REQUEST_CHANGEABLE: {
        uint32_t unit = 0;
        enum native_reason failure = translations_add_changeable(
            service->translations, request.address, request.bytes, request.size, form, &unit);
        shared->address = unit;
        return failure;
    }
    case REQUEST_MAPPING: return find_mapping(requester.tid, request.address, shared);
    case REQUEST_RETIRE:
        modules_retire(service->modules, &request.key.file);
        translations_forget(service->translations, &request.key.file);
        return NATIVE_NONE;
    case REQUEST_RELEASE:
        modules_release(service->modules, requester.pid, request.module);
        return NATIVE_NONE;
    default: return NATIVE_OWN_FAULT;
    }
}

static void serve(struct service *service, uint32_t index) {
    struct slot *slot = &service->exchange->shared->slots[index];
    if (LOAD_ACQUIRE(slot->state) == REQUEST_IDLE) return;
    slot->request.failure = answer(service, index, &slot->request);
    if (__atomic_exchange_n(&slot->state, REQUEST_IDLE, __ATOMIC_SEQ_CST) == REQUEST_AWAITED)
        futex(&slot->state, FUTEX_WAKE, 1);
}

/* Returns whether there was any request. */
static bool serve_all(struct service *service) {
    struct exchange *shared = service->exchange->shared;
    uint32_t used = LOAD_ACQUIRE(service->exchange->used_count);
    bool any = false;
    for (uint32_t first = 0; first < used; first += 64) {
        uint64_t *word = &shared->asked[first / 64];
        if (!__atomic_load_n(word, __ATOMIC_SEQ_CST)) continue;
        used = LOAD_ACQUIRE(service->exchange->used_count);
        for (uint64_t bits = __atomic_exchange_n(word, 0, __ATOMIC_SEQ_CST); bits;
             bits &= bits - 1) {
            uint32_t index = first + (uint32_t)__builtin_ctzll(bits);
            if (index < service->exchange->receiver.channel.slot_count) serve(service, index);
        }
        any = true;
    }
    return any;
}

/* ---- The thread ---- */

/* A task that has just gone to sleep may still count as runnable, so one look at the load is not
 * enough: each look adds to a credit, or takes from it. */
static bool has_spare_cpu(struct service *service, uint64_t now_ns) {
    if (now_ns >= service->next_load_check_ns) {
        service->next_load_check_ns = now_ns + LOAD_CHECK_NS;
        service->spare_credit = spare_cpu_exists(&service->spare_cpu)
                                    ? MIN(service->spare_credit + 1, MOST_CREDIT)
                                    : MAX(service->spare_credit - 1, 0);
        STORE_RELEASE(service->exchange->shared->may_poll, service->spare_credit > 1);
    }
    return service->spare_credit > 1;
}

/* Returns when the thread should sleep. */
static void serve_burst(struct service *service) {
    uint32_t *awaited = &service->exchange->shared->awaited;
    for (uint64_t last_ns = clock_ns(CLOCK_MONOTONIC); !LOAD_ACQUIRE(service->stopping);) {
        if (LOAD_ACQUIRE(*awaited)) STORE_RELEASE(*awaited, 0);
        bool served = serve_all(service);
        uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
        bool spare = has_spare_cpu(service, now_ns);
        if (served)
            last_ns = now_ns;
        else if (!spare || now_ns - last_ns > POLL_NS)
            return;
        else if (!translations_work_ahead(service->translations, awaited))
            for (int i = 0; i < PAUSES; i++) spin_pause();
    }
}

/* When a thread ends in any way, the kernel walks its robust list and clears the thread's id from
 * each futex on it. This replaces glibc's list, which only robust mutexes need. */
static void own_robust_futex(struct service *service) {
    uint32_t *service_tid = &service->cache->header->service_tid;
    service->robust_entry.next = &service->robust_head.list;
    service->robust_head = (struct robust_list_head){
        .list = {&service->robust_entry},
        .futex_offset = (long)((uintptr_t)service_tid - (uintptr_t)&service->robust_entry),
    };
    syscall(SYS_set_robust_list, &service->robust_head, sizeof service->robust_head);
    STORE_RELEASE(*service_tid, (uint32_t)syscall(SYS_gettid));
    futex(service_tid, FUTEX_WAKE, 1);
}

static void *run(void *argument) {
    struct service *service = argument;
    uint32_t *state = &service->exchange->shared->service;
    own_robust_futex(service);
    service->translations = translations_create(service->cache, service->modules);
    spare_cpu_open(&service->spare_cpu);
    while (!LOAD_ACQUIRE(service->stopping)) {
        serve_burst(service);
        __atomic_store_n(state, SERVICE_ASLEEP, __ATOMIC_SEQ_CST);
        if (!serve_all(service) && !__atomic_load_n(&service->stopping, __ATOMIC_SEQ_CST))
            futex(state, FUTEX_WAIT, SERVICE_ASLEEP);
        STORE_RELEASE(*state, SERVICE_AWAKE);
    }
    STORE_RELEASE(service->cache->header->service_tid, 0);
    spare_cpu_close(&service->spare_cpu);
    translations_destroy(service->translations);
    return NULL;
}

struct service *service_start(struct code_cache *cache, struct exchange_file *exchange,
                              struct error *error) {
    struct service *service = xcalloc(1, sizeof *service);
    service->cache = cache;
    service->exchange = exchange;
    service->modules = modules_create(cache);
    service->spare_credit = 2;
    sigset_t all, own;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    int code = pthread_create(&service->thread, NULL, run, service);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
    if (code != 0) {
        modules_destroy(service->modules);
        free(service);
        error_set(error, code, "the translator's thread cannot start: %s", strerror(code));
        return NULL;
    }
    while (!LOAD_ACQUIRE(cache->header->service_tid))
        futex(&cache->header->service_tid, FUTEX_WAIT, 0);
    return service;
}

void service_task_ended(struct service *service, pid_t tid) {
    modules_release(service->modules, tid, ALL_MODULES);
}

void service_stop(struct service *service) {
    uint32_t *state = &service->exchange->shared->service;
    __atomic_store_n(&service->stopping, true, __ATOMIC_SEQ_CST);
    __atomic_store_n(state, SERVICE_AWAKE, __ATOMIC_SEQ_CST);
    futex(state, FUTEX_WAKE, 1);
    pthread_join(service->thread, NULL);
    modules_destroy(service->modules);
    free(service);
}
