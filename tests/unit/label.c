#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "report/labels/label.h"
#include "report/runs/run.h"

static struct run *run;

static void create_run(void) {
    run = run_create();
}

static void destroy_run(void) {
    run_destroy(run);
}

TestSuite(label, .init = create_run, .fini = destroy_run);

#define ARGS(text) run_args(run, text, sizeof(text))

static void expect_label(char *label, const char *expected) {
    cr_expect_str_eq(label, expected, "got \"%s\", expected \"%s\"", label, expected);
    free(label);
}

Test(label, control_characters_and_invalid_bytes_are_escaped) {
    expect_label(label_escape("a\n\t\033[0m\x7f", CHARSET_UTF8), "a\\n\\t\\x1b[0m\\x7f");
    expect_label(label_escape("\xc2\x9b\xe2\x80\x8f", CHARSET_UTF8), "\\u009b\\u200f");
    expect_label(label_escape("\xc0\x80\xed\xa0\x80\xe2\x82", CHARSET_UTF8),
                 "\\xc0\\x80\\xed\\xa0\\x80\\xe2\\x82");
    expect_label(label_escape("é😀", CHARSET_UTF8), "é😀");
    expect_label(label_escape("é😀", CHARSET_ASCII), "\\u00e9\\U0001f600");
}

Test(label, a_wide_character_takes_two_columns) {
    cr_expect_eq(label_width("a日本"), 5);
    expect_label(label_fit("日本語", 4, CHARSET_UTF8), "日…");
}

Test(label, combining_marks_cannot_pile_up_without_end) {
    char text[2001] = "";
    for (char *end = text; end < text + 2000;) end = stpcpy(end, "\u0301");
    char *label = label_fit(text, 10, CHARSET_UTF8);
    cr_expect_eq(strlen(label), 16 * strlen("\u0301") + strlen("\\u0301…"));
    free(label);
}

Test(label, an_argument_is_quoted_where_its_end_would_be_unclear) {
    expect_label(label_full(ARGS("/bin/sh\0-c\0a | b\0\0it's so"), CHARSET_UTF8),
                 "/bin/sh -c 'a | b' '' \"it's so\"");
}

Test(label, folders_go_first_and_then_all_but_the_files) {
    const struct args *cc = ARGS("/usr/bin/cc\0-O2\0-c\0-o\0gun.o\0/usr/src/zlib/gun.c");
    expect_label(label_short(cc, 60, CHARSET_UTF8), "cc -O2 -c -o gun.o /usr/src/zlib/gun.c");
    expect_label(label_short(cc, 30, CHARSET_UTF8), "cc -O2 -c -o gun.o …/gun.c");
    expect_label(label_short(cc, 20, CHARSET_UTF8), "cc gun.c …");
    expect_label(label_short(cc, 8, CHARSET_UTF8), "cc gun.c");
}

Test(label, a_temporary_or_system_file_names_nothing) {
    expect_label(label_short(ARGS("as\0--64\0-o\0gun.o\0/tmp/ccAb12Cd.s"), 20, CHARSET_ASCII),
                 "as gun.o ...");
    expect_label(label_short(ARGS("ld\0/usr/lib/crt1.o\0-o\0app\0main.o"), 20, CHARSET_ASCII),
                 "ld app main.o ...");
}

Test(label, a_script_keeps_its_start_without_folders) {
    expect_label(label_short(ARGS("sh\0-c\0/opt/tools/sort / <in.txt | uniq -c"), 26, CHARSET_UTF8),
                 "sh -c '…/sort / <in.txt |…");
}

Test(label, any_bytes_fit_any_width_and_need_no_more_escaping) {
    static const char bytes[] = "\0\0//..-c \n\033'ao\xe6\x97\xa5\xff";
    unsigned seed = 1;
    for (int i = 0; i < 20000; i++) {
        char text[60];
        size_t size = (size_t)rand_r(&seed) % sizeof text, width = (size_t)rand_r(&seed) % 50;
        for (size_t j = 0; j < size; j++)
            text[j] = bytes[(size_t)rand_r(&seed) % (sizeof bytes - 1)];
        enum charset charset = i % 2 ? CHARSET_UTF8 : CHARSET_ASCII;
        char *label = label_short(run_args(run, text, size), width, charset),
             *again = label_escape(label, charset);
        if (label_width(label) > width || strcmp(label, again) != 0)
            cr_assert_fail("\"%s\" in %zu columns", again, width);
        free(again);
        free(label);
    }
}
