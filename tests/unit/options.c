#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/cli/options.h"

static struct options options;
static struct error error;

static bool parse(const char *const *words) {
    int count = 0;
    while (words[count]) count++;
    options_destroy(&options);
    return options_parse(&options, count, (char **)words, &error);
}

#define PARSE(...) parse((const char *const[]){"papitree", __VA_ARGS__, NULL})
#define REFUSED(part, ...) cr_assert(!PARSE(__VA_ARGS__) && strstr(error.cause, part), part)

Test(options, the_command_ends_the_options) {
    cr_assert(PARSE("-q", "make", "-j4", "--json", "x"));
    cr_assert(options.quiet && options.operand_count == 4 && !options.files[FILE_JSON]);
    cr_assert(PARSE("--", "--load"));
    cr_assert(options.mode == MODE_RUN && options.operand_count == 1);
}

Test(options, files_may_stand_among_the_options) {
    cr_assert(PARSE("--load", "a", "--top", "3", "b", "--", "-c"));
    cr_assert(options.mode == MODE_LOAD && options.view.top == 3 && options.operand_count == 3);
    cr_assert_str_eq(options.operands[2], "-c");
}

Test(options, repeated_event_lists_are_joined) {
    cr_assert(PARSE("-e", "cycles", "-einstructions", "--events=cache", "true"));
    cr_assert_str_eq(options.request.events, "cycles,instructions,cache");
}

Test(options, case_and_spaces_in_values_are_forgiven) {
    cr_assert(PARSE("--domain", " Kernel\r", "--depth", " 0 ", "true"));
    cr_assert(options.request.domain == DOMAIN_KERNEL && options.view.depth == 0);
}

Test(options, numbers_are_whole_and_within_their_limits) {
    REFUSED("whole number", "--top", "1.5", "true");
    REFUSED("from 1 to 10000,", "-r", "0", "true");
    REFUSED("from 1 to 10000,", "-r", "10001", "true");
    cr_assert(PARSE("-I", "10", "-r", "10000", "true"));
    REFUSED("whole number", "--depth=-1", "true");
    REFUSED("whole number", "-p", "99999999999999999999");
}

Test(options, a_time_has_a_unit_or_is_in_milliseconds) {
    static const struct {
        const char *text;
        size_t ms;
    } times[] = {{"250", 250},  {"500ms", 500}, {"10s", 10000}, {" 1.5 S\r", 1500},
                 {".25s", 250}, {"2m", 120000}, {"1h", 3600000}};
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        cr_assert(PARSE("-I", times[i].text, "true") && options.interval_ms == times[i].ms, "%s",
                  times[i].text);
    static const char *const wrong[] = {"9",   "0.001s", "-1s",   "s",    "1e3", "0x20",
                                        "inf", "10us",   "1m30s", "600h", "1,5s"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        REFUSED("a time from 10 ms", "-I", wrong[i], "true");
}

Test(options, an_option_that_would_be_ignored_is_refused) {
    REFUSED("--events has no meaning with --load", "-e", "cycles", "--load", "a");
    REFUSED("only with --compare", "--fail-above", "x=1%", "true");
    REFUSED("--compare takes two", "--compare", "a");
    REFUSED("can't be combined", "--load", "--doctor");
    REFUSED("needs FILE", "--json");
    REFUSED("takes no value", "--threads=1", "true");
}

Test(options, the_request_says_what_the_run_needs) {
    cr_assert(PARSE("-a", "--per-cpu"));
    cr_assert_eq(options.request.needs, CAN_COUNT_CPUS);
    cr_assert(PARSE("--per-cpu", "-p", "1"));
    cr_assert_eq(options.request.needs, CAN_SPLIT_BY_CPU | CAN_JOIN_RUNNING);
    cr_assert(PARSE("--folded", "out", "true"));
    cr_assert_eq(options.request.needs, CAN_SAMPLE);
}

Test(options, only_the_option_simulates_a_running_process) {
    setenv("PAPITREE_SOURCE", "Sim", 1);
    cr_assert(PARSE("-p", "1") && !options.request.source);
    cr_assert(PARSE("true"));
    cr_assert_str_eq(options.request.source, "Sim");
    cr_assert(PARSE("--source=sim", "-p", "1"));
    cr_assert_str_eq(options.request.source, "sim");
}

Test(options, the_options_of_depth_and_time_reach_the_request) {
    cr_assert(PARSE("--contention", "--breakdown", "--delay", "1.5s", "--duration=2m", "true"));
    cr_assert(options.request.working_set && options.request.breakdown && options.request.windowed);
    cr_assert(options.delay_ms == 1500 && options.duration_ms == 120000);
    cr_assert(PARSE("--fast", "--delay", "0", "true"));
    cr_assert(options.request.fast && !options.request.windowed);
}
