#include "tracer/exec/initial_stack.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/task_memory.h"

/* Room for the vectors of some 450 arguments and variables. */
enum { TOP_WORDS = 512 };

static void keep(struct initial_stack *initial_stack, uint64_t type, uint64_t value) {
    if (type < LENGTH(initial_stack->auxv)) initial_stack->auxv[type] = value;
}

/* Returns how many words it read from the stack pointer on. */
static size_t read_top(pid_t pid, uint64_t *words) {
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof info, &info) <= 0) return 0;
    return task_memory_read(pid, info.stack_pointer, words, TOP_WORDS * sizeof *words) /
           sizeof *words;
}

/* The strings lie end to end: the arguments, the environment, and then the program's path. That
 * ends the stack, so the read stops short after it. */
static bool read_strings(struct initial_stack *initial_stack, pid_t pid, uint64_t first_argument,
                         uint64_t first_variable) {
    uint64_t end = initial_stack->auxv[AT_EXECFN], middle = first_variable ? first_variable : end;
    if (first_argument == 0 || first_argument > middle || middle > end) return false;
    proc_strings_resize(&initial_stack->arguments, middle - first_argument);
    proc_strings_resize(&initial_stack->environment, end - middle);
    struct iovec here[] = {{initial_stack->arguments.text, initial_stack->arguments.size},
                           {initial_stack->environment.text, initial_stack->environment.size},
                           {initial_stack->execfn, PATH_MAX - 1}};
    size_t before_path = end - first_argument;
    size_t size = task_memory_scatter(pid, first_argument, here, LENGTH(here));
    if (size <= before_path) return false;
    initial_stack->execfn[size - before_path] = '\0';
    initial_stack->arguments_address = first_argument;
    return true;
}

/* The stack holds argc, then argv, envp and the auxiliary vector, each ended by a 0. A 32-bit
 * program's first word has argv[0] in its upper half, and so is too large. */
static bool read_from_stack(struct initial_stack *initial_stack, pid_t pid) {
    uint64_t words[TOP_WORDS];
    size_t count = read_top(pid, words);
    if (count < 3 || words[0] > count - 3) return false;
    size_t envp = words[0] + 2, at = envp;
    while (at < count && words[at]) at++;
    for (at++; at + 1 < count; at += 2) {
        if (words[at] == AT_NULL) return read_strings(initial_stack, pid, words[1], words[envp]);
        keep(initial_stack, words[at], words[at + 1]);
    }
    return false;
}

static void read_from_proc(struct initial_stack *initial_stack, pid_t pid) {
    union {
        char bytes[1024];
        uint32_t narrow[256];
        uint64_t wide[128];
    } raw;
    proc_strings_read(&initial_stack->arguments, pid, "cmdline");
    proc_strings_read(&initial_stack->environment, pid, "environ");
    ssize_t size = file_read(raw.bytes, sizeof raw, "/proc/%d/auxv", pid);
    bool narrow = size >= 8 && raw.wide[0] > UINT32_MAX;
    for (ssize_t i = 0; i + 1 < size / (narrow ? 4 : 8); i += 2)
        keep(initial_stack, narrow ? raw.narrow[i] : raw.wide[i],
             narrow ? raw.narrow[i + 1] : raw.wide[i + 1]);
    char *execfn = initial_stack->execfn;
    execfn[task_memory_read(pid, initial_stack->auxv[AT_EXECFN], execfn, PATH_MAX - 1)] = '\0';
    initial_stack->arguments_address = 0;
}

/* The task waits for this, and its stack is several times quicker to read than three files. They
 * serve for long vectors, 32-bit and unreadable programs and Linux before 5.3. */
void initial_stack_read(struct initial_stack *initial_stack, pid_t pid) {
    memset(initial_stack->auxv, 0, sizeof initial_stack->auxv);
    if (!read_from_stack(initial_stack, pid)) read_from_proc(initial_stack, pid);
}

void initial_stack_destroy(struct initial_stack *initial_stack) {
    free(initial_stack->arguments.text);
    free(initial_stack->environment.text);
}
