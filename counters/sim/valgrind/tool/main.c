/* The Valgrind tool, which papitree puts in the place of each program at its exec stop.
 * It links Valgrind's core, and has no libc. */
#include "counters/sim/valgrind/tool/instrumentation/instrumentation.h"
#include "counters/sim/valgrind/tool/journal.h"
#include "counters/sim/valgrind/tool/models.h"
#include "counters/sim/valgrind/tool/samples.h"
#include "counters/sim/valgrind/tool/tasks.h"
#include "counters/sim/valgrind/tool/transparency/transparency.h"

static struct {
    const char *channel, *translations;
    struct model_config model;
    int level_count, sampled_count;
    bool always_huge;
} options = {.sampled_count = -1};

static const char *value_of(const char *option, const char *name) {
    size_t length = VG_(strlen)(name);
    return VG_STREQN(length, option, name) ? option + length : NULL;
}

static Bool take_option(const HChar *option) {
    const char *value;
    HChar *end;
    if ((value = value_of(option, "--channel="))) {
        options.channel = value;
    } else if ((value = value_of(option, "--translations="))) {
        options.translations = value;
    } else if ((value = value_of(option, "--model="))) {
        options.model.kind = VG_(strtoll10)(value, &end);
        options.model.vectors = VG_(strtoll10)(end + 1, &end);
        options.model.traces_reuse = VG_(strtoll10)(end + 1, NULL);
    } else if ((value = value_of(option, "--always-huge="))) {
        options.always_huge = VG_(strtoll10)(value, NULL);
    } else if ((value = value_of(option, "--sampled-count="))) {
        options.sampled_count = (int)VG_(strtoll10)(value, NULL);
    } else if ((value = value_of(option, "--level=")) && options.level_count < SIM_LEVELS) {
        struct sim_level *level = &options.model.levels[options.level_count++];
        level->sets = VG_(strtoll10)(value, &end);
        level->ways = VG_(strtoll10)(end + 1, NULL);
    }
    return value != NULL;
}

static void print_usage(void) {
    VG_(printf)("    This program is run by papitree --source=sim, and not by hand.\n");
}

static void on_mmap(Addr start, SizeT size, Bool readable, Bool writable, Bool executable,
                    ULong debug_info) {
    (void)start, (void)size, (void)readable, (void)writable, (void)debug_info;
    if (executable) samples_note_new_code();
}

static void start(void) {
    if (options.level_count != SIM_LEVELS || !options.channel || !options.translations) {
        print_usage();
        VG_(exit)(1);
    }
    tasks_open(options.channel);
    journal_init(options.sampled_count);
    translations_init(options.translations, options.sampled_count >= 0);
    VG_(track_new_mem_mmap)(on_mmap);
    descriptors_init();
    exec_init();
    models_init(&options.model, options.always_huge, startup_disguise());
}

static void start_thread(ThreadId tid) {
    task_begin(tid);
    job_control_take();
}

static void finish(Int status) {
    (void)status;
    journal_flush();
}

static void describe(void) {
    VG_(details_name)("papitree");
    VG_(details_version)(NULL);
    VG_(details_description)("a cache simulator");
    VG_(details_copyright_author)("Licensed under the GNU GPL, version 2 or later.");
    VG_(details_bug_reports_to)("papitree's maintainers");
    VG_(details_avg_translation_sizeB)(400);
    VG_(basic_tool_funcs)(start, instrument_block, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
    VG_(track_pre_thread_first_insn)(start_thread);
    VG_(atfork)(NULL, NULL, task_begin);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
