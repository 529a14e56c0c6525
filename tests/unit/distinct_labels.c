#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/labels/distinct_labels.h"

enum { COMMANDS = 40, NARROWEST = 8 };

/* Few words, much alike, so that most commands resemble others. */
static void add_random_command(struct run *run, unsigned *seed) {
    static const char *const programs[] = {"cc", "/usr/bin/cc", "sh"};
    static const char *const words[] = {"-c",
                                        "-O2",
                                        "db/mod6.c",
                                        "/src/net/mod6.c",
                                        "/src/old/net/mod6.c",
                                        "/tmp/ccAb12Cd.s",
                                        "/tmp/ccAb12Ce.s",
                                        "--out=/a/long/way/down/x",
                                        "mkdir -p out && cc a.c",
                                        "mkdir -p out && cc b.c",
                                        "長い名前.c",
                                        "\033[2J"};
    static const char *const directories[] = {"/src", "/src/db", "/old/src/db"};
    char text[1024], *end = stpcpy(text, programs[(size_t)rand_r(seed) % LENGTH(programs)]);
    for (int count = rand_r(seed) % 9; count > 0; count--)
        end = stpcpy(end + 1, words[(size_t)rand_r(seed) % LENGTH(words)]);
    struct process *process = run_add_process(run);
    process->args = run_args(run, text, (size_t)(end - text));
    process->cwd = directories[(size_t)rand_r(seed) % LENGTH(directories)];
}

static bool same_command(const struct process *a, const struct process *b) {
    return a->args->size == b->args->size && strcmp(a->cwd, b->cwd) == 0 &&
           memcmp(a->args->text, b->args->text, a->args->size) == 0;
}

Test(distinct_labels, labels_fit_and_are_equal_exactly_when_their_commands_are) {
    unsigned seed = 1;
    for (size_t width = NARROWEST; width < 100; width++) {
        struct run *run = run_create();
        for (size_t i = 0; i < COMMANDS; i++) add_random_command(run, &seed);
        char **labels =
            distinct_labels_of_run(run, width, width % 2 ? CHARSET_UTF8 : CHARSET_ASCII);
        for (size_t i = 0; i < COMMANDS; i++) {
            cr_assert_leq(label_width(labels[i]), width, "%s", labels[i]);
            cr_assert_null(strchr(labels[i], '\033'));
            for (size_t j = 0; j < i; j++)
                if ((strcmp(labels[i], labels[j]) == 0) !=
                    same_command(run->processes[i], run->processes[j]))
                    cr_assert_fail("\"%s\" and \"%s\" in %zu columns", labels[i], labels[j], width);
        }
        distinct_labels_free(labels, COMMANDS);
        run_destroy(run);
    }
}
