#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/figures/profile.h"
#include "report/formats.h"
#include "report/text/text_stacks.h"

enum { MAIN, LOAD, SAVE, COPY_10, COPY_20, OTHER_COPY };

static const struct frame frames[] = {
    [MAIN] = {"main", "/bin/app", "/src/app.c", 5, false},
    [LOAD] = {"load", "/bin/app", NULL, 0, false},
    [SAVE] = {"save;\033", "/bin/app", NULL, 0, false},
    [COPY_10] = {"copy", "/bin/app", "/src/app.c", 10, false},
    [COPY_20] = {"copy", "/bin/app", "/src/app.c", 20, false},
    [OTHER_COPY] = {"copy", "/opt/other.so", NULL, 0, false},
};

static const struct stack stacks[] = {
    {(const uint32_t[]){MAIN}, 1, .samples = 50, .weight = 150},
    {(const uint32_t[]){COPY_10, LOAD, MAIN}, 3, .samples = 4, .weight = 100},
    {(const uint32_t[]){COPY_20, LOAD, MAIN}, 3, .samples = 2, .weight = 100},
    {(const uint32_t[]){COPY_20, SAVE, MAIN}, 3, .samples = 1, .weight = 600},
    {(const uint32_t[]){OTHER_COPY, MAIN}, 2, .samples = 3, .weight = 50},
};

static const struct profile profile = {frames, LENGTH(frames), stacks, LENGTH(stacks), 7};

static char *text;
static size_t text_size;

static void free_text(void) {
    free(text);
}

TestSuite(profile, .fini = free_text);

Test(profile, functions_are_ranked_by_weight_and_not_by_samples) {
    struct hot_function top[4];
    cr_assert_eq(profile_top(&profile, top, LENGTH(top)), 3);
    cr_assert_eq(top[0].frame, &frames[COPY_20]);
    cr_assert_eq(top[0].samples, 7);
    cr_assert_float_eq(top[0].share, 0.8, 1e-9);
    cr_assert_eq(top[1].frame, &frames[MAIN]);
    cr_assert_eq(top[1].caller_count, 0);
    cr_assert_eq(top[2].frame, &frames[OTHER_COPY]);
}

Test(profile, a_profile_of_lost_samples_has_no_functions) {
    struct hot_function top[1];
    cr_assert_eq(profile_top(&(struct profile){.lost_samples = 1}, top, 1), 0);
}

Test(profile, a_run_sums_the_kept_and_the_lost_samples_of_its_processes) {
    struct run *run = run_create();
    run_add_process(run)->profile = &profile;
    run_add_process(run);
    run_add_process(run)->profile = &(struct profile){.lost_samples = 3};
    struct profile_totals totals = profile_totals(run);
    run_destroy(run);
    cr_assert_eq(totals.samples, 50 + 4 + 2 + 1 + 3);
    cr_assert_eq(totals.weight, 150 + 100 + 100 + 600 + 50);
    cr_assert_eq(totals.lost_samples, 7 + 3);
}

static void print(size_t width) {
    free(text);
    FILE *out = open_memstream(&text, &text_size);
    text_profile(&(struct function_listing){out, &view_plain, &(struct screen){.width = width},
                                            &(struct run){0}, NULL, "> "},
                 &(struct process){.profile = &profile});
    fclose(out);
}

Test(profile, the_text_has_shares_samples_lines_and_callers) {
    print(0);
    cr_assert_str_eq(text, "> 60 samples, and 7 lost:\n"
                           ">  80.0%   7  copy (app.c:20) from save;\\x1b 75%, load 25%\n"
                           ">  15.0%  50  main (app.c:5)\n"
                           ">   5.0%   3  copy (other.so) from main\n");
}

Test(profile, a_run_ranks_each_function_over_all_its_processes) {
    const struct stack loads = {(const uint32_t[]){LOAD, MAIN}, 2, .samples = 9, .weight = 500};
    const struct profile loader = {frames, LENGTH(frames), &loads, 1, 0};
    struct run *run = run_create();
    run_add_process(run)->profile = &loader;
    run_add_process(run);
    run_add_process(run)->profile = &profile;
    run_add_process(run)->profile = &loader;
    FILE *out = open_memstream(&text, &text_size);
    text_functions(&(struct function_listing){out, &view_plain, &(struct screen){0}, run, NULL, ""},
                   process_set_of_run(run));
    fclose(out);
    run_destroy(run);
    cr_assert_str_eq(text, " 50.0%  18  load (app) from main\n"
                           " 40.0%   7  copy (app.c:20) from save;\\x1b 75%, load 25%\n"
                           "  7.5%  50  main (app.c:5)\n"
                           "  2.5%   3  copy (other.so) from main\n");
}

#define LONG "0123456789012345678901234567890123456789012345678901234567890"

Test(profile, the_text_leaves_out_parameters_and_long_template_arguments_and_nothing_else) {
    static const char *const cases[][2] = {
        {"ns::f(int, void (*)(long)) const", "ns::f"},
        {"(anonymous namespace)::T::operator()(int)", "(anonymous namespace)::T::operator()"},
        {"(anonymous namespace)::f", "(anonymous namespace)::f"},
        {"main.(*T).Run", "main.(*T).Run"},
        {"copy(1)+0x10", "copy(1)+0x10"},
        {"odd)", "odd)"},
        {"Cart<long>::fill(int)", "Cart<long>::fill"},
        {"call<f(int)>", "call<f(int)>"},
        {"Map<Pair<A, B>, " LONG ">::find<K>(K)", "Map<>::find<>"},
        {"Set<" LONG ">::operator<(int)", "Set<>::operator<"},
        {"<Vec<" LONG "> as Drop>::drop", "<Vec<> as Drop>::drop"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct process process = {.crash = &(struct frame){.function = cases[i][0]},
                                  .crash_depth = 1};
        free(text);
        FILE *out = open_memstream(&text, &text_size);
        text_crash(out, &process, "", &(struct screen){0});
        fclose(out);
        text[text_size - 1] = '\0';
        cr_assert_str_eq(text + strlen("died in "), cases[i][1]);
    }
}

Test(profile, no_line_is_wider_than_the_terminal) {
    for (size_t width = 42; width < 70; width++) {
        print(width);
        for (const char *line = text; *line; line = strchr(line, '\n') + 1)
            cr_assert_leq(strcspn(line, "\n"), width);
    }
}

Test(profile, folded_stacks_start_at_the_root_and_merge_their_lines) {
    struct run *run = run_create();
    struct process *root = run_add_process(run), *child = run_add_process(run);
    root->pid = 10;
    root->args = run_args(run, "/bin/make", 9);
    child->pid = 11;
    child->args = run_args(run, "app", 3);
    child->parent = root->id;
    child->profile = &profile;
    FILE *out = open_memstream(&text, &text_size);
    folded_write(out, run);
    fclose(out);
    run_destroy(run);
    cr_assert_str_eq(text, "make (10);app (11);main 150\n"
                           "make (10);app (11);main;copy 50\n"
                           "make (10);app (11);main;load;copy 200\n"
                           "make (10);app (11);main;save:\\x1b;copy 600\n");
}
