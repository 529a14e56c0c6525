#include "tracer/cli/options.h"

#include <errno.h>
#include <string.h>

#include "base/memory.h"

const char *const mode_names[] = {
    [MODE_RUN] = "",
    [MODE_LOAD] = "load",
    [MODE_COMPARE] = "compare",
    [MODE_LIST] = "list",
    [MODE_HELP] = "help",
    [MODE_DOCTOR] = "doctor",
    [MODE_VERSION] = "version",
};

/* Lists of options are words between spaces. */
#define VIEWS " threads execs subtree sort top by-program critical-path depth all-rows full-args "
#define CURVES " working-set contention "
#define STACKS " stacks functions callees annotate data folded folded-merged callgrind "

static const struct {
    const char *accepts;
    size_t least, most;
    const char *operands;
} commandless[] = {
    [MODE_LOAD] = {" load output json csv html trace markdown benchmark quiet no-intervals "
                   "breakdown sim-cache" CURVES STACKS VIEWS,
                   1, SIZE_MAX, "one or more saved runs"},
    [MODE_COMPARE] = {" compare fail-above output json html markdown quiet all-rows full-args ", 2,
                      SIZE_MAX, "two saved runs, OLD and NEW"},
    [MODE_LIST] = {" list domain ", 0, 1, "at most one pattern"},
    [MODE_DOCTOR] = {" doctor source domain sim-engine sim-model sim-cache ", 0, 0,
                     "no command or file"},
};

static const struct {
    const char *option, *others, *reason;
} conflicts[] = {
    {"all-cpus", " pid wait-all release" CURVES STACKS VIEWS,
     "it counts the machine, and follows no processes"},
    {"per-cpu", STACKS, "its counters belong to CPUs, and samples need a process's"},
    {"per-cpu", CURVES, "its counts belong to CPUs, and a working set is a process's"},
    {"fast", CURVES, "a working set needs every access"},
    {"paused", " delay ", "each says when counting starts"},
    {"pid", " repeat ", "a running process can't be run again"},
};

static bool lists(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return false;
}

static bool was_given(const struct texts *given, const char *name) {
    for (size_t i = 0; i < given->count; i++)
        if (strcmp(given->items[i], name) == 0) return true;
    return false;
}

static bool check_commandless(const struct options *options, const struct texts *given,
                              struct error *error) {
    const char *name = mode_names[options->mode];
    for (size_t i = 0; i < given->count; i++)
        if (!lists(commandless[options->mode].accepts, given->items[i]))
            return error_set(error, EINVAL, "--%s has no meaning with --%s", given->items[i], name);
    if (options->operand_count < commandless[options->mode].least ||
        options->operand_count > commandless[options->mode].most)
        return error_set(error, EINVAL, "--%s takes %s", name, commandless[options->mode].operands);
    return true;
}

static bool check_conflicts(const struct texts *given, struct error *error) {
    for (size_t c = 0; c < LENGTH(conflicts); c++) {
        if (!was_given(given, conflicts[c].option)) continue;
        for (size_t i = 0; i < given->count; i++)
            if (lists(conflicts[c].others, given->items[i]))
                return error_set(error, EINVAL, "--%s can't be combined with --%s: %s",
                                 conflicts[c].option, given->items[i], conflicts[c].reason);
    }
    return true;
}

static bool check_run(const struct options *options, struct error *error) {
    bool has_command = options->operand_count > 0;
    if (options->fail_above.count)
        return error_set(error, EINVAL, "--fail-above has a meaning only with --compare");
    if (options->pid && has_command) {
        error_set(error, EINVAL, "--pid can't be combined with a command");
        return error_remedy(error, "to measure for a while: papitree --duration 10s -p PID");
    }
    if (!has_command && !options->pid && !options->all_cpus) {
        error_set(error, EINVAL, "no command to run");
        return error_remedy(error, "try papitree -- make -j4, or papitree --help");
    }
    if (options->repeat > 1 && !has_command)
        return error_set(error, EINVAL, "--repeat needs a command");
    return true;
}

bool options_check(const struct options *options, const struct texts *given, struct error *error) {
    if (options->mode >= MODE_HELP) return true;
    if (options->mode != MODE_RUN) return check_commandless(options, given, error);
    return check_conflicts(given, error) && check_run(options, error);
}
