#include "counters/sim/translator/join/sweep.h"

#include <dirent.h>
#include <linux/kcmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc_status.h"
#include "base/task_maps.h"
#include "base/task_memory.h"
#include "counters/sim/translator/boot.h"
#include "counters/sim/translator/join/borrow.h"
#include "counters/sim/translator/join/survey.h"
#include "counters/sim/translator/runtime/thread.h"
#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/stopped_task.h"

enum { PATIENCE_MS = 5000, PAUSE_US = 2000 };

struct sweep {
    pid_t pid;
    uint64_t image, stub, deadline_ns;
    pid_t *outside; /* the threads that have been seen to run natively, which is for good */
    size_t outside_count;
};

/* The first image above an address, or 0. Its runtime may be another papitree's. */
static uint64_t find_image(pid_t pid, uint64_t above) {
    struct task_maps_reader maps;
    uint64_t image = 0;
    if (!task_maps_begin(&maps, pid)) return 0;
    for (struct mapping mapping; !image && task_maps_read(&maps, &mapping);)
        if (mapping.start > above + IMAGE_RUNTIME &&
            strstr(mapping.path, "/memfd:papitree-runtime"))
            image = mapping.start - IMAGE_RUNTIME;
    task_maps_end(&maps);
    return image;
}

static bool has_our_runtime(pid_t pid, uint64_t image) {
    size_t size = runtime_image_size();
    char *theirs = xcalloc(size, 1);
    bool is_whole = false;
    task_memory_read(pid, image + IMAGE_PROCESS + offsetof(struct process, joining.is_whole),
                     &is_whole, sizeof is_whole);
    bool same = is_whole && task_memory_read(pid, image + IMAGE_RUNTIME, theirs, size) == size &&
                memcmp(theirs, runtime_image(), size) == 0;
    free(theirs);
    return same;
}

/* Returns the stop, as peek_at_stop does. */
static int seize_and_stop(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_TRACESYSGOOD) != 0) return 0;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    int stop = peek_at_stop(tid);
    if (stop == STOP_AT_INTERRUPT) stopped_task_hide_interruption(tid);
    return stop;
}

/* A signal that it was about to get goes with it. A thread that has died waits for its tracer. */
static void let_go(pid_t tid) {
    int stop = peek_at_stop(tid);
    long signal = stop >> 8 || stop == STOP_AT_SYSCALL ? 0 : stop;
    if (ptrace(PTRACE_DETACH, tid, NULL, signal) != 0) waitpid(tid, NULL, WNOHANG | __WALL);
}

static bool is_dead(pid_t tid) {
    struct proc_status status;
    return !proc_status_read(tid, &status) || status.state == 'Z' || status.state == 'X';
}

/* A thread gives GS back before its last instructions in the runtime. */
static bool is_outside(const struct sweep *sweep, pid_t tid) {
    struct user_regs_struct registers;
    bool outside = false;
    if (seize_and_stop(tid) && ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0) {
        uint64_t self = 0;
        task_memory_read(tid, registers.gs_base + THREAD_SELF, &self, sizeof self);
        bool has_our_gs = self && self == registers.gs_base;
        if (has_our_gs) stopped_task_kick(tid, self);
        outside = !has_our_gs && registers.rip - sweep->image >= IMAGE_CACHE &&
                  registers.rip - sweep->stub >= BOOT_STUB_ROOM;
    }
    let_go(tid);
    return outside || is_dead(tid);
}

static bool was_seen_outside(const struct sweep *sweep, pid_t tid) {
    for (size_t i = 0; i < sweep->outside_count; i++)
        if (sweep->outside[i] == tid) return true;
    return false;
}

static bool all_are_outside(struct sweep *sweep) {
    char folder[32];
    bool all = true;
    snprintf(folder, sizeof folder, "/proc/%d/task", sweep->pid);
    DIR *threads = opendir(folder);
    for (struct dirent *entry; threads && (entry = readdir(threads));) {
        pid_t tid = atoi(entry->d_name);
        if (!tid || was_seen_outside(sweep, tid)) continue;
        if (is_outside(sweep, tid))
            *APPEND(sweep->outside, sweep->outside_count) = tid;
        else
            all = false;
    }
    if (threads) closedir(threads);
    return all;
}

/* The process may have exec'd since its image was found. */
static bool remove_through(const struct sweep *sweep, pid_t tid) {
    uint64_t process = sweep->image + IMAGE_PROCESS;
    uint64_t stack = process + offsetof(struct process, leaving.stack) + REMOVAL_STACK_SIZE;
    struct borrowed borrowed;
    struct joined_thread unused;
    bool removed = false;
    if (seize_and_stop(tid) == STOP_AT_INTERRUPT && sweep->stub &&
        has_our_runtime(tid, sweep->image) && !survey_thread(tid, &unused) &&
        borrow_begin(&borrowed, tid, sweep->stub)) {
        removed = borrowed_call(&borrowed, sweep->image + IMAGE_RUNTIME,
                                runtime_image()->remove_simulator, process, stack);
        borrow_end(&borrowed);
    }
    let_go(tid);
    return removed;
}

static bool is_late(const struct sweep *sweep) {
    return clock_ns(CLOCK_MONOTONIC) > sweep->deadline_ns;
}

/* A thread may have made another just before it left, so one round that finds none is not enough.
 * The thread that is borrowed may get a signal just then, so several are tried. */
static bool sweep_image(struct sweep *sweep) {
    enum { MOST_TRIES = 64 };
    for (int quiet_rounds = 0; quiet_rounds < 2;) {
        if (is_late(sweep)) return false;
        quiet_rounds = all_are_outside(sweep) ? quiet_rounds + 1 : 0;
        if (!quiet_rounds) usleep(PAUSE_US);
    }
    for (size_t i = 0; i < MOST_TRIES && sweep->outside_count; i++)
        if (remove_through(sweep, sweep->outside[i % sweep->outside_count])) return true;
    return find_image(sweep->pid, sweep->image - 1) != sweep->image;
}

/* The memory of a vfork child is its parent's. */
static bool may_be_swept(pid_t pid) {
    struct proc_status status;
    return proc_status_read(pid, &status) && !status.tracer &&
           syscall(SYS_kcmp, pid, status.parent, KCMP_VM, 0, 0) != 0;
}

bool sweep_process(pid_t pid) {
    bool clean = true;
    for (uint64_t image = 0; (image = find_image(pid, image));) {
        struct sweep sweep = {.pid = pid,
                              .image = image,
                              .stub = boot_stub_address(pid),
                              .deadline_ns = after_ms(clock_ns(CLOCK_MONOTONIC), PATIENCE_MS)};
        clean &= may_be_swept(pid) && has_our_runtime(pid, image) && sweep_image(&sweep);
        free(sweep.outside);
    }
    return clean || !find_image(pid, 0);
}
