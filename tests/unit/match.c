#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/runs/match.h"

/* Processes are separated by semicolons. Each has a dot for each level of its depth, and may
 * end with @FOLDER and then #TITLE. */
static struct run *run_of(const char *outline) {
    struct run *run = run_create();
    size_t ancestors[8] = {NO_PARENT};
    char *copy = xstrdup(outline), *rest = copy;
    for (char *command; (command = strsep(&rest, ";"));) {
        char *title = command, *folder = strsep(&title, "#");
        strsep(&folder, "@");
        size_t depth = strspn(command, "."), size = strlen(command + depth);
        for (char *space = command; (space = strchr(space, ' '));) *space++ = '\0';
        struct process *process = run_add_process(run);
        process->pid = 100 + (int)process->id;
        process->parent = ancestors[depth];
        process->args = run_args(run, command + depth, size);
        process->title = run_text(run, title);
        process->cwd = run_text(run, folder);
        ancestors[depth + 1] = process->id;
    }
    free(copy);
    return run;
}

/* `expected` has the id of each counterpart as a digit, or a dash. A letter from a for 0 is a
 * counterpart by order alone. */
static void expect_matches(const char *from_outline, const char *to_outline, const char *expected) {
    struct run *from = run_of(from_outline), *to = run_of(to_outline);
    bool by_order[16];
    size_t *matches = match_processes_noting_order(from, to, by_order);
    char found[16] = "";
    for (size_t id = 0; id < from->process_count; id++)
        found[id] = (by_order[id] ? "abcdefghij-"
                                  : "0123456789-")[matches[id] == NO_MATCH ? 10 : matches[id]];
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
    expect_matches("sh;.true;.true;.true", "sh;.true;.true", "0bc-");
    expect_matches("sh;.sh;..true;.sh;..true;.ls", "sh;.ls;.sh;..true;.sh;..true", "0cdef1");
}

Test(match, paths_are_taken_relative_to_the_roots_folder) {
    expect_matches("sh@/a;.w /a/small/x/y/z/in@/a;.w /a/large/x/y/z/in@/a",
                   "sh@/b/c;.w /b/c/large/x/y/z/in@/b/c;.w /b/c/small/x/y/z/in@/b/c", "021");
    expect_matches("sh@/a;.w in@/a/small/x/y;.w in@/a/large/x/y",
                   "sh@/b/c;.w in@/b/c/large/x/y;.w in@/b/c/small/x/y", "021");
}

Test(match, a_folder_that_only_starts_like_the_roots_is_not_below_it) {
    expect_matches("sh@/a;.w /ab/x/y/z/in;.w /ac/x/y/z/in", "sh@/q;.w /ac/x/y/z/in;.w /ab/x/y/z/in",
                   "021");
}

Test(match, the_ends_of_paths_match_where_a_run_has_no_folders) {
    expect_matches("sh;.w /a/small/in;.w /a/mid/in;.w /a/large/in",
                   "sh@/b;.w /b/large/in@/b;.w /b/small/in@/b;.w /b/mid/in@/b", "0231");
    expect_matches("sh;.w in;.w in", "sh@/b;.w in@/b/x;.w in@/b/y", "0bc");
}

Test(match, folders_and_paths_still_count_when_options_or_the_program_have_changed) {
    expect_matches("make@/a;.cc -O2 m.c@/a/db;.cc -O2 m.c@/a/ui",
                   "make@/a;.cc -O3 m.c@/a/ui;.cc -O3 m.c@/a/db", "021");
    expect_matches("sh;.old/w -x small/in;.old/w -x large/in",
                   "sh;.new/w -y large/in;.new/w -y small/in", "021");
}

Test(match, a_wrapper_is_known_by_the_folder_of_what_it_runs) {
    expect_matches("sh@/a;.sh@/a;..w -x@/a/small;.sh@/a;..w -x@/a/large",
                   "sh@/b;.sh@/b;..w -y@/b/large;.sh@/b;..w -y@/b/small", "03412");
}

Test(match, titles_tell_workers_apart_whatever_they_were_doing_last) {
    expect_matches("pg;.pg#pg: checkpointer;.pg#pg: walwriter;.pg#pg: ann idle;.pg#pg: autovacuum",
                   "pg;.pg#pg: ann SELECT;.pg#pg: walwriter;.pg#pg: checkpointer;.pg#pg: archiver",
                   "0321-");
}

Test(match, titles_are_ignored_if_one_run_has_none) {
    expect_matches("pg;.pg;.pg", "pg;.pg#pg: walwriter;.pg#pg: checkpointer", "0bc");
}
