#include "tracer/exec/released.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "base/memory.h"
#include "base/patterns.h"
#include "tracer/inherited.h"

static const char *const tracers[] = {
    "gdb",    "gdb-*", "*-gdb", "gdbserver", "lldb",     "lldb-*",     "strace",
    "ltrace", "rr",    "dlv",   "proot",     "papitree", "papitree-*",
};

struct released_program {
    struct task_counts counts;
    int pidfd; /* or -1 */
    struct released_program *prev, *next;
};

struct released released_create(const char *const *globs, size_t glob_count) {
    return (struct released){globs, glob_count, xcalloc(glob_count, sizeof(bool)), -1, NULL};
}

bool released_selects(struct released *released, const struct program *program,
                      const struct initial_stack *initial_stack) {
    const char *names[] = {program->exe, initial_stack->execfn, initial_stack->arguments.text};
    bool selected = false;
    for (size_t i = 0; i < released->glob_count; i++)
        for (size_t name = 0; name < LENGTH(names); name++)
            if (globs_match(&released->globs[i], 1, names[name]))
                selected = released->matched[i] = true;
    return selected || program->sanitizer == SANITIZER_LEAKS ||
           globs_match(tracers, LENGTH(tracers), program->exe);
}

void released_note_unmatched(const struct released *released, struct run *run) {
    for (size_t i = 0; i < released->glob_count; i++)
        if (!released->matched[i])
            run_notice(run, "--release '%s' matched no program that was started",
                       released->globs[i]);
}

/* Without a pidfd, as before Linux 5.3, the row counts on until the run ends. */
static void watch(struct released *released, struct released_program *program, pid_t pid) {
    if (released->epoll_fd < 0) released->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    inherited_reserve_descriptors();
    program->pidfd = released->epoll_fd < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
    inherited_free_descriptors();
    struct epoll_event event = {EPOLLIN, {.ptr = program}};
    if (program->pidfd >= 0) epoll_ctl(released->epoll_fd, EPOLL_CTL_ADD, program->pidfd, &event);
}

void released_add(struct released *released, struct task_counts *counts) {
    pid_t pid = counts->process->pid;
    counts->process->flags |= PROCESS_RELEASED;
    if (counts->recorder->source->abilities & CAN_COUNT_SUBTREES)
        task_counts_attach(counts, &(struct target){TARGET_SUBTREE, pid, ANY_CPU, NULL});
    else
        task_counts_skip(counts, "a released program runs outside the simulator");

    struct released_program *program = xcalloc(1, sizeof *program);
    program->counts = *counts;
    *counts = (struct task_counts){0};
    watch(released, program, pid);
    DL_APPEND(released->programs, program);
}

static void drop(struct released *released, struct released_program *program) {
    DL_DELETE(released->programs, program);
    task_counts_destroy(&program->counts);
    if (program->pidfd >= 0) close(program->pidfd);
    free(program);
}

static void note_end(struct released *released, struct released_program *program) {
    struct process *process = program->counts.process;
    process->flags &= ~PROCESS_RUNNING;
    process->end_ns = recorder_now(program->counts.recorder);
    drop(released, program);
}

void released_collect(struct released *released) {
    struct epoll_event event;
    while (released->programs && epoll_wait(released->epoll_fd, &event, 1, 0) == 1)
        note_end(released, event.data.ptr);

    struct released_program *program, *next;
    DL_FOREACH_SAFE (released->programs, program, next)
        if (program->pidfd < 0 && !proc_is_leader(program->counts.process->pid))
            note_end(released, program);
}

bool released_awaited(const struct released *released) {
    for (const struct released_program *program = released->programs; program;
         program = program->next)
        if (program->pidfd >= 0) return true;
    return false;
}

void released_each(const struct released *released, void (*visit)(struct task_counts *)) {
    struct released_program *program;
    DL_FOREACH (released->programs, program) visit(&program->counts);
}

void released_drop_all(struct released *released) {
    while (released->programs) drop(released, released->programs);
}

void released_destroy(struct released *released) {
    released_drop_all(released);
    if (released->epoll_fd >= 0) close(released->epoll_fd);
    free(released->matched);
}
