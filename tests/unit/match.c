#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/match.h"

/* Processes are separated by semicolons. Each has a dot for each level of its depth. */
static struct run *run_of(const char *outline) {
    struct run *run = run_create();
    size_t ancestors[8] = {NO_PARENT};
    char *copy = xstrdup(outline), *rest = copy;
    for (char *command; (command = strsep(&rest, ";"));) {
        size_t depth = strspn(command, "."), size = strlen(command + depth);
        for (char *space = command; (space = strchr(space, ' '));) *space++ = '\0';
        struct process *process = run_add_process(run);
        process->parent = ancestors[depth];
        process->args = run_args(run, command + depth, size);
        ancestors[depth + 1] = process->id;
    }
    free(copy);
    return run;
}

/* `expected` has the id of each counterpart as a digit, or a dash. */
static void expect_matches(const char *from_outline, const char *to_outline, const char *expected) {
    struct run *from = run_of(from_outline), *to = run_of(to_outline);
    size_t *matches = match_processes(from, to);
    char found[16] = "";
    for (size_t id = 0; id < from->process_count; id++)
        found[id] = "0123456789-"[matches[id] == NO_MATCH ? 10 : matches[id]];
    cr_expect_str_eq(found, expected, "got %s, expected %s", found, expected);
    free(matches);
    run_destroy(from);
    run_destroy(to);
}

Test(match, the_order_of_a_parallel_build_and_its_temporary_files_do_not_matter) {
    expect_matches("make;.cc a.c;..as /tmp/ccAb12Cd.s;.cc b.c;..as /tmp/ccqwerty.s",
                   "make;.cc b.c;..as /tmp/ccZZ9xYw.s;.cc a.c;..as /tmp/ccKk3LmN.s", "03412");
}

Test(match, equal_commands_are_told_apart_by_what_they_run) {
    expect_matches("make;.sh;..gzip;.sh;..sort", "make;.sh;..sort;.sh;..gzip", "03412");
}

Test(match, made_up_names_and_pids_are_ignored_but_steady_numbers_are_not) {
    expect_matches("sh;.work 1 /tmp/tmp.Xa81kQ/in --pid=4711;.work 2 /tmp/tmp.Xa81kQ/in --pid=4711",
                   "sh;.work 2 /tmp/tmp.p0Lm3Z/in --pid=5200;.work 1 /tmp/tmp.p0Lm3Z/in --pid=5200",
                   "021");
}

Test(match, changed_options_leave_a_process_the_same) {
    expect_matches("sh -c x;.walk rows;.cc -O2 a.c;.cc -O2 b.c",
                   "bash;.cc -O3 b.c;.cc -O3 a.c;.walk columns", "0321");
}

Test(match, another_source_file_or_program_is_another_process) {
    expect_matches("make;.cc test101.c;..as;.gzip", "make;.cc test102.c;..as;.xz", "0---");
}

Test(match, twins_pair_in_order_of_birth_and_only_once) {
    expect_matches("sh;.true;.true;.true", "sh;.true;.true", "012-");
}
