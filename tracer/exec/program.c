#include "tracer/exec/program.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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

void program_inspect(struct binary **binaries, pid_t pid, const struct initial_stack *initial_stack,
                     struct program *program) {
    char link[32];
    struct stat file;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    *program = (struct program){.lost_counters = true};
    if (!proc_link(pid, "exe", program->exe) || stat(link, &file) != 0) return;

    struct binary_facts facts = binary_inspect(binaries, link, &file);
    enum sanitizer preloaded = preloaded_sanitizer(&initial_stack->environment);
    program->sanitizer = facts.sanitizer > preloaded ? facts.sanitizer : preloaded;
    if (initial_stack->auxv[AT_EXECFN])
        judge_privilege(link, &file, facts, initial_stack->auxv, program);
}
