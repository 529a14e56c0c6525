#include "tracer/counting/title.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/task_memory.h"

enum { MAX_ARGUMENT_BYTES = 32 * 1024, MAX_TITLE_BYTES = 4096 };

void title_set_command(struct run *run, struct process *process,
                       const struct proc_strings *arguments) {
    size_t size = proc_text_cut(arguments->text, arguments->size, MAX_ARGUMENT_BYTES);
    process->args = run_args(run, arguments->text, size);
    process->flags &= ~PROCESS_ARGV_CUT;
    if (size < arguments->size) process->flags |= PROCESS_ARGV_CUT;
}

/* execve sets the comm to the first 15 bytes of the file's name. */
static bool is_name_of(const char *name, const char *path) {
    return path && strncmp(name, basename(path), TASK_NAME_SIZE - 1) == 0;
}

struct title title_at_exec(pid_t pid, const char *execfn, uint64_t arguments_address) {
    struct title title = {.arguments_address = arguments_address};
    /* After fexecve, the comm is the descriptor's number or, since Linux 6.14, the file's name. */
    if (!*execfn || strncmp(execfn, "/dev/fd/", strlen("/dev/fd/")) == 0)
        proc_thread_name(pid, title.name);
    else
        snprintf(title.name, sizeof title.name, "%s", basename(execfn));
    return title;
}

struct title title_at_join(const struct process *process, pid_t tid) {
    struct title title = {0};
    char exe[PATH_MAX];
    if (!proc_thread_name(process->pid, title.name)) return title;

    /* A script's comm is its own file name, which is among its interpreter's arguments. */
    const struct args *args = process->args;
    for (size_t at = 0; at < args->size; at += strlen(args->text + at) + 1)
        if (is_name_of(title.name, args->text + at)) return title;
    if (proc_link(tid, "exe", exe)) snprintf(title.name, sizeof title.name, "%s", basename(exe));
    return title;
}

bool title_is_outdated(const struct title *title, pid_t tid) {
    errno = 0;
    return title->arguments_address && !title->launcher &&
           !task_memory_read(tid, title->arguments_address, &(char){0}, 1) && errno == EFAULT;
}

static void choose(const struct title *title, struct process *process) {
    process->title = title->rewritten ? title->rewritten : title->renamed;
}

void title_note_name(struct title *title, struct run *run, struct process *process,
                     const char *name) {
    bool renamed = *name && *title->name && strcmp(name, title->name) != 0 &&
                   !is_name_of(name, title->launcher);
    title->renamed = renamed ? run_text(run, name) : NULL;
    choose(title, process);
}

/* A parser such as strtok or getsubopt writes NULs over separators, which makes no title. */
static bool is_rewritten(const struct args *args, const char *text, size_t size) {
    for (size_t i = 0; i < MAX_TITLE_BYTES && i < MAX(size, args->size); i++) {
        unsigned char was = i < args->size ? args->text[i] : 0, is = i < size ? text[i] : 0;
        if (is == ' ' && i + 1 >= args->size) continue; /* padding, which a join leaves out */
        if (is != was && (is || isalnum(was))) return true;
    }
    return false;
}

/* Reading the process's memory is several times quicker than opening /proc/PID/cmdline. A program
 * that moves its arguments with PR_SET_MM, as systemd does, renames its leader too. */
static bool is_untouched(const struct title *title, const struct args *args, pid_t tid) {
    char text[MAX_TITLE_BYTES];
    size_t size = MIN(args->size, sizeof text);
    return title->arguments_address && !title->renamed &&
           task_memory_read(tid, title->arguments_address, text, size) == size &&
           !is_rewritten(args, text, size);
}

/* As ps shows it, without the NULs or spaces that pad it to the old length. NULL if it is blank. */
static const char *as_one_line(struct run *run, struct proc_strings *words) {
    size_t length = 0, size = proc_text_cut(words->text, words->size, MAX_TITLE_BYTES);
    for (size_t i = 0; i < size; i++) {
        if (words->text[i])
            words->text[length++] = words->text[i];
        else if (length > 0 && words->text[length - 1] != ' ')
            words->text[length++] = ' ';
    }
    while (length > 0 && words->text[length - 1] == ' ') length--;
    words->text[length] = '\0';
    return length ? run_text(run, words->text) : NULL;
}

void title_read_arguments(struct title *title, struct run *run, struct process *process,
                          pid_t tid) {
    if (is_untouched(title, process->args, tid)) {
        title->rewritten = NULL;
    } else {
        struct proc_strings now = {0};
        proc_strings_read(&now, tid, "cmdline");
        bool is_launchers = title->launcher && strcmp(now.text, title->launcher) == 0;
        if (now.size > 0 && !is_launchers)
            title->rewritten =
                is_rewritten(process->args, now.text, now.size) ? as_one_line(run, &now) : NULL;
        free(now.text);
    }
    choose(title, process);
}
