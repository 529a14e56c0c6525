#include "counters/sim/valgrind/launcher.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "counters/sim/geometry.h"

#ifdef __x86_64__
#define TOOL_NAME "sim-amd64-linux"
#else
#define TOOL_NAME "sim-arm64-linux"
#endif

static const char *const valgrind_options[] = {
    "--tool=papitree",
    "--command-line-only=yes",
    "-q",
    "--log-fd=-1",
    "--vgdb=no",
    "--sigill-diagnostics=no",
    "--run-libc-freeres=no",
    "--run-cxx-freeres=no",
    "--fair-sched=yes",
    "--valgrind-stacksize=262144", /* it touches all of this for each thread */
};

bool launcher_find_tool(struct launcher *launcher, struct error *error) {
    if (file_find_helper(TOOL_NAME, launcher->tool)) return true;
    error_set(error, ENOENT,
              "the simulator's Valgrind tool, libexec/papitree/" TOOL_NAME ", is not installed");
    error_classify(error, ERROR_UNSUPPORTED);
    return error_remedy(error, "install Valgrind with its headers and libraries, and build "
                               "papitree again");
}

__attribute__((format(printf, 2, 3))) static void add_option(struct launcher *launcher,
                                                             const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(launcher->options[launcher->option_count++], LAUNCHER_OPTION_SIZE, format, arguments);
    va_end(arguments);
}

void launcher_configure(struct launcher *launcher, int channel_fd, int translations_fd,
                        const struct sim_settings *settings) {
    snprintf(launcher->channel_path, sizeof launcher->channel_path, "/proc/%d/fd/%d", getpid(),
             channel_fd);
    add_option(launcher, "--channel=%s", launcher->channel_path);
    add_option(launcher, "--translations=/proc/%d/fd/%d", getpid(), translations_fd);
    for (int i = 0; i < SIM_LEVELS; i++)
        add_option(launcher, "--level=%u:%u", settings->model.levels[i].sets,
                   settings->model.levels[i].ways);
    add_option(launcher, "--sampled-count=%d", settings->sampled_count);
    add_option(launcher, "--model=%d:%d:%d", settings->model.kind, settings->model.vectors,
               settings->model.traces_reuse);
    add_option(launcher, "--always-huge=%d", huge_pages_are_always_on());
}

void launcher_clear(struct launcher *launcher) {
    free(launcher->argv);
}

/* By itself Valgrind allows the main thread no more than 16 MiB. */
static void set_stack_option(struct launcher *launcher, pid_t pid) {
    const rlim_t most = 4ULL << 30;
    struct rlimit limit = {.rlim_cur = 8 << 20};
    prlimit(pid, RLIMIT_STACK, NULL, &limit);
    snprintf(launcher->stack_option, sizeof launcher->stack_option, "--main-stacksize=%llu",
             (unsigned long long)(limit.rlim_cur < most ? limit.rlim_cur : most));
}

static const char *const *write_command(struct launcher *launcher, const struct image *image) {
    size_t argc = 0;
    while (image->argv[argc]) argc++;
    size_t most = 1 + LENGTH(valgrind_options) + LAUNCHER_OPTIONS + 1 + SIM_EXTRA_ARGUMENTS + argc;
    const char **next = launcher->argv = xrealloc(launcher->argv, most + 1, sizeof *next);

    *next++ = launcher->tool;
    for (size_t i = 0; i < LENGTH(valgrind_options); i++) *next++ = valgrind_options[i];
    for (size_t i = 0; i < launcher->option_count; i++) *next++ = launcher->options[i];
    set_stack_option(launcher, image->pid);
    *next++ = launcher->stack_option;
    *next++ = image->exe;
    *next++ = image->execfn ? image->execfn : image->exe;
    memcpy(next, image->argv, (argc + 1) * sizeof *next);
    return launcher->argv;
}

void launcher_plan(struct launcher *launcher, const struct image *image, struct exec_plan *plan) {
    *plan = (struct exec_plan){.action = EXEC_UNCOUNTED};
    const char *obstacle =
        valgrind_obstacle(image, (const char *[]){launcher->tool, launcher->channel_path, NULL});
    if (obstacle) {
        plan->reason = obstacle;
        plan->unexpected = true;
        return;
    }
    *plan = (struct exec_plan){.action = EXEC_REPLACE,
                               .path = launcher->tool,
                               .argv = write_command(launcher, image),
                               .envp = image->envp};
}

bool launcher_is_tool(const struct launcher *launcher, pid_t tid) {
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", tid);
    return file_is_same(link, launcher->tool);
}
