#include "tracer/stacks/runtime_advice.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/profile.h"

/* The first that a process has a frame of is its runtime. */
static const struct runtime {
    const char *binaries; /* a pattern for their file names */
    const char *language, *remedy;
} runtimes[] = {
    {"libjvm.so", "Java",
     "give java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"},
    {"?(lib)node?(js|.so*)", "JavaScript",
     "give node --perf-basic-prof --interpreted-frames-native-stack"},
    {"libcoreclr.so", ".NET", "set DOTNET_PerfMapEnabled=1"},
    {"beam.smp", "Erlang", "give erl +JPperf true"},
    {"?(lib)python[23]*", "Python", "run Python 3.12 or later with -X perf"},
    {"?(lib)ruby?([-.0-9]*)", "Ruby", "run Ruby 3.3 or later with --yjit-perf"},
    {"?(lib)luajit*", "Lua", "use a LuaJIT that was built with -DLUAJIT_USE_PERFTOOLS"},
};

static size_t runtime_of_frame(const struct frame *frame) {
    size_t i = 0;
    while (i < LENGTH(runtimes) &&
           (!frame->object || fnmatch(runtimes[i].binaries, basename(frame->object), FNM_EXTMATCH)))
        i++;
    return i;
}

/* Labels such as [truncated] have no object either. */
static bool is_from_perf_map(const struct frame *frame) {
    return !frame->object && frame->function[0] != '[';
}

/* What a runtime spends in memcpy or malloc is its own. */
static uint32_t innermost_outside_libc(const struct profile *profile, const struct stack *stack) {
    size_t i = 0;
    for (; i + 1 < stack->depth; i++) {
        const char *object = profile->frames[stack->frames[i]].object;
        if (!object || fnmatch("libc[.-]*", basename(object), 0) != 0) break;
    }
    return stack->frames[i];
}

/* The last element of `unnamed` is for generated code of no runtime that is listed. */
static void add_unnamed_weight(const struct profile *profile, uint64_t *unnamed) {
    size_t runtime = LENGTH(runtimes);
    size_t *runtime_of = xcalloc(profile->frame_count + 1, sizeof *runtime_of);
    bool has_names = false;
    for (size_t i = 0; i < profile->frame_count; i++) {
        const struct frame *frame = &profile->frames[i];
        bool as_before = i > 0 && frame->object == frame[-1].object;
        runtime_of[i] = as_before ? runtime_of[i - 1] : runtime_of_frame(frame);
        if (runtime_of[i] < runtime) runtime = runtime_of[i];
        has_names |= is_from_perf_map(frame);
    }
    for (size_t i = 0; !has_names && i < profile->stack_count; i++) {
        uint32_t innermost = innermost_outside_libc(profile, &profile->stacks[i]);
        if (runtime_of[innermost] < LENGTH(runtimes) ||
            strcmp(profile->frames[innermost].function, "[generated code]") == 0)
            unnamed[runtime] += profile->stacks[i].weight;
    }
    free(runtime_of);
}

void runtime_advice_give(struct run *run) {
    uint64_t unnamed[LENGTH(runtimes) + 1] = {0}, half = profile_totals(run).weight / 2;
    for (size_t id = 0; id < run->process_count; id++)
        if (run->processes[id]->profile) add_unnamed_weight(run->processes[id]->profile, unnamed);
    for (size_t i = 0; i < LENGTH(runtimes); i++)
        if (unnamed[i] > half)
            run_notice(run,
                       "most of the samples are in the %s runtime; to name your own functions, %s",
                       runtimes[i].language, runtimes[i].remedy);
    if (unnamed[LENGTH(runtimes)] > half)
        run_notice(run, "most of the samples are in generated code; to name it, have the program "
                        "list its functions in /tmp/perf-PID.map");
}
