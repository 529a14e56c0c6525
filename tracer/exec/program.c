#include "tracer/exec/program.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/globs.h"
#include "base/memory.h"

static const char *const tracers[] = {
    "gdb",    "gdb-*", "*-gdb", "gdbserver", "lldb",     "lldb-*",     "strace",
    "ltrace", "rr",    "dlv",   "proot",     "papitree", "papitree-*",
};

/* The string ends the stack, so the read stops short after it. */
static void read_execfn(pid_t pid, uint64_t address, char *path) {
    struct iovec here = {path, PATH_MAX - 1}, there = {(void *)(uintptr_t)address, PATH_MAX - 1};
    ssize_t length = process_vm_readv(pid, &here, 1, &there, 1, 0);
    path[length > 0 ? length : 0] = '\0';
}

static enum sanitizer preloaded_sanitizer(const struct proc_strings *environment) {
    static const char name[] = "LD_PRELOAD=";
    for (size_t at = 0; at < environment->size; at += strlen(environment->text + at) + 1)
        if (strncmp(environment->text + at, name, sizeof name - 1) == 0)
            return binary_preloaded(environment->text + at);
    return SANITIZER_NONE;
}

/* The kernel ends the counters of a task that exec makes non-dumpable: one that gains privilege,
 * or can't read its own file. The second kind's /proc entries then belong to root. */
static void judge_privilege(const char *link, const struct stat *file, struct binary_facts facts,
                            const uint64_t *auxv, struct program *program) {
    bool set_uid = file->st_mode & S_ISUID;
    bool set_gid = (file->st_mode & S_ISGID) && (file->st_mode & S_IXGRP);
    bool withheld = (set_uid && file->st_uid != auxv[AT_EUID]) ||
                    (set_gid && file->st_gid != auxv[AT_EGID]) || facts.has_capabilities;
    program->privileged = set_uid || set_gid || facts.has_capabilities || auxv[AT_SECURE];
    program->lost_privilege = auxv[AT_SECURE] && withheld && geteuid() != 0;

    struct stat entry;
    program->lost_counters =
        auxv[AT_SECURE] || (auxv[AT_EUID] != 0 && lstat(link, &entry) == 0 && entry.st_uid == 0);
}

void program_inspect(struct supervisor *supervisor, pid_t pid, struct program *program) {
    char link[32];
    struct stat file;
    const struct initial_stack *initial_stack = &supervisor->initial_stack;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    *program = (struct program){.lost_counters = true};
    if (readlink(link, program->exe, sizeof program->exe - 1) < 0 || stat(link, &file) != 0) return;

    struct binary_facts facts = binary_inspect(&supervisor->binaries, link, &file);
    enum sanitizer preloaded = preloaded_sanitizer(&initial_stack->environment);
    program->sanitizer = facts.sanitizer > preloaded ? facts.sanitizer : preloaded;
    if (!initial_stack->auxv[AT_EXECFN]) return;
    judge_privilege(link, &file, facts, initial_stack->auxv, program);
    if (supervisor->job->release_count > 0 || supervisor->source->ops->plan_exec)
        read_execfn(pid, initial_stack->auxv[AT_EXECFN], program->execfn);
}

bool program_must_be_released(const struct program *program, const char *name,
                              const struct job *job) {
    return program->sanitizer == SANITIZER_LEAKS ||
           globs_match(tracers, LENGTH(tracers), program->exe) ||
           globs_match(job->release, job->release_count, program->exe) ||
           globs_match(job->release, job->release_count, program->execfn) ||
           globs_match(job->release, job->release_count, name);
}
