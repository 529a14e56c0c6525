#include <criterion/criterion.h>
#include <stdlib.h>

#include "base/memory.h"
#include "report/figures/critical_path.h"

static struct run *run;
static struct critical_path path;

static void create_run(void) {
    run = run_create();
}

static void destroy_run(void) {
    critical_path_destroy(&path);
    run_destroy(run);
}

TestSuite(critical_path, .init = create_run, .fini = destroy_run);

static struct process *add(size_t parent, uint64_t start_ns, uint64_t end_ns) {
    struct process *process = run_add_process(run);
    process->parent = parent;
    process->start_ns = start_ns;
    process->end_ns = end_ns;
    return process;
}

/* One digit for each step's id. */
static void expect_path(const char *ids) {
    char found[10] = "";
    path = critical_path_find(run);
    for (size_t i = 0; i < path.count; i++) found[i] = (char)('0' + path.steps[i].id);
    cr_assert_str_eq(found, ids);
}

Test(critical_path, a_pipeline_waits_for_its_busy_stage_and_not_for_the_reader_after_it) {
    add(NO_PARENT, 0, 1000);
    add(0, 1, 995)->cpu_ns = 900;
    add(0, 2, 999)->cpu_ns = 5;
    expect_path("01");
}

Test(critical_path, on_a_busy_machine_the_stage_with_most_work_is_chosen_though_it_mostly_waited) {
    add(NO_PARENT, 0, 1000);
    add(0, 1, 900)->cpu_ns = 3;
    add(0, 2, 905)->cpu_ns = 100;
    add(0, 3, 999)->cpu_ns = 5;
    expect_path("02");
}

Test(critical_path, simulated_stages_are_compared_by_their_instructions) {
    *APPEND(run->events, run->event_count) =
        (struct event){.name = "instructions", .role = "instructions"};
    add(NO_PARENT, 0, 1000);
    *add(0, 1, 995)->own = (struct count){.value = 400, .state = COUNT_EXACT};
    *add(0, 2, 999)->own = (struct count){.value = 5, .state = COUNT_EXACT};
    expect_path("01");
}

Test(critical_path, a_pipeline_that_is_all_idle_waits_for_its_first_stage) {
    add(NO_PARENT, 0, 1000);
    add(0, 1, 995)->cpu_ns = 1;
    add(0, 2, 999)->cpu_ns = 2;
    expect_path("01");
}

Test(critical_path, a_sleep_that_outlasts_a_busy_job_is_no_reader_of_it) {
    add(NO_PARENT, 0, 10000000000);
    add(0, 1, 9000000000)->cpu_ns = 9000000000;
    add(0, 2, 9999999999)->cpu_ns = 5;
    expect_path("02");
}

Test(critical_path, a_parent_that_computed_all_along_waited_for_no_child) {
    add(NO_PARENT, 0, 1000)->cpu_ns = 990;
    add(0, 100, 900);
    expect_path("0");
    cr_assert_eq(path.steps[0].own_ns, 1000);
}

Test(critical_path, a_daemon_that_was_left_running_is_no_step) {
    add(NO_PARENT, 0, 1000);
    add(0, 0, 900);
    add(0, 0, 1000)->flags = PROCESS_RUNNING;
    expect_path("01");
}

Test(critical_path, an_orphan_that_the_run_waited_for_is_the_last_step) {
    add(NO_PARENT, 0, 100);
    add(0, 50, 1000);
    expect_path("01");
    cr_assert_eq(path.steps[0].own_ns, 50);
    cr_assert_eq(path.steps[1].own_ns, 950);
}

Test(critical_path, the_steps_of_any_tree_add_up_to_the_life_of_its_root) {
    enum { LIFE_NS = 100000 };
    unsigned seed = 1;
    for (size_t trial = 0; trial < 200; trial++) {
        destroy_run();
        create_run();
        add(NO_PARENT, 0, LIFE_NS);
        for (size_t id = 1; id < trial; id++) {
            const struct process *parent = run->processes[(size_t)rand_r(&seed) % id];
            uint64_t start_ns = parent->start_ns +
                                (uint64_t)rand_r(&seed) % (parent->end_ns - parent->start_ns + 1);
            add(parent->id, start_ns,
                start_ns + (uint64_t)rand_r(&seed) % (LIFE_NS - start_ns + 1));
        }
        path = critical_path_find(run);
        uint64_t sum_ns = 0;
        for (size_t i = 0; i < path.count; i++) sum_ns += path.steps[i].own_ns;
        cr_assert_eq(sum_ns, LIFE_NS, "trial %zu", trial);
    }
}
