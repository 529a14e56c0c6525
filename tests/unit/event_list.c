#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "counters/catalog.h"
#include "counters/events/event_list.h"
#include "counters/papi/papi.h"

static struct event_list list;
static struct error error;

Test(event_list, cache_stands_for_the_default_events_in_its_place) {
    cr_assert(event_list_parse(&list, "cycles,CACHE,faults", &error));
    cr_assert_eq(list.count, 9);
    cr_assert_str_eq(list.names[1], "instructions");
    cr_assert_str_eq(list.names[8], "faults");
    cr_assert_eq(list.implied, 0x0fe);
}

Test(event_list, a_default_event_that_is_also_typed_keeps_the_typed_spelling) {
    cr_assert(event_list_parse(&list, "cache,L1D-Misses", &error));
    cr_assert_eq(list.count, 7);
    cr_assert_str_eq(list.names[2], "L1D-Misses");
    cr_assert_eq(list.implied, 0x7b);
    cr_assert(event_list_parse(&list, "Instructions,cache", &error));
    cr_assert_str_eq(list.names[0], "Instructions");
    cr_assert_eq(list.implied, 0x7e);
}

Test(event_list, white_space_empty_items_and_repeats_are_ignored) {
    cr_assert(event_list_parse(&list, " a ,,\tb,A,\r\n", &error));
    cr_assert_eq(list.count, 2);
    cr_assert_str_eq(list.names[0], "a");
    cr_assert_str_eq(list.names[1], "b");
}

Test(event_list, names_parted_by_a_space_get_a_hint) {
    cr_assert_not(event_list_parse(&list, "cycles instructions", &error));
    cr_assert(strstr(error.remedy, "commas"));
}

Test(event_list, the_limits_are_exact) {
    char text[1024] = "", *end = text;
    for (int i = 0; i < MAX_EVENTS; i++) end += sprintf(end, "r%d,", i);
    stpcpy(end, "r0");
    cr_assert(event_list_parse(&list, text, &error));
    stpcpy(end, "r64");
    cr_assert_not(event_list_parse(&list, text, &error));

    memset(text, 0, sizeof text);
    memset(text, 'x', MAX_EVENT_NAME - 1);
    cr_assert(event_list_parse(&list, text, &error));
    text[MAX_EVENT_NAME - 1] = 'x';
    cr_assert_not(event_list_parse(&list, text, &error));
}

Test(suggest, each_slip_counts_once) {
    cr_assert_eq(suggest_distance("kitten", "sitting"), 3);
    cr_assert_eq(suggest_distance("fualts", "faults"), 1);
    cr_assert_eq(suggest_distance("L2_Misses", "l2-misses"), 0);
    cr_assert_eq(suggest_distance("", "abc"), 3);
}

Test(presets, a_formula_gives_each_term_its_weight) {
    static struct preset preset = {.count = 3};
    /* N0 + 4 N1 - 2 (N2 + N1) */
    cr_assert(papi_preset_weigh("N0|N1|4|*|+|2|N2|N1|+|*|-|", &preset));
    cr_assert_arr_eq(preset.weights, ((int[]){1, 2, -2}), 3 * sizeof(int));
}

Test(presets, a_formula_that_is_not_a_sum_of_counts_is_refused) {
    static const char *const formulas[] = {"N0|N1|/|", "N0|N1|*|", "N0|1|+|", "N0|#|*|",
                                           "N0|N1|",   "N0|+|",    "N2|",     ""};
    static struct preset preset = {.count = 2};
    for (size_t i = 0; i < sizeof formulas / sizeof *formulas; i++)
        cr_assert_not(papi_preset_weigh(formulas[i], &preset), "%s", formulas[i]);
}
