#include <criterion/criterion.h>
#include <string.h>

#include "base/memory.h"
#include "report/figures/quantity.h"

Test(quantity, rounding_carries_into_the_next_unit_and_never_claims_all_or_none) {
    static const struct {
        struct quantity (*write)(double);
        double number;
        const char *expected;
    } cases[] = {
        {quantity_count, 0, "0"},
        {quantity_count, 9999, "9999"},
        {quantity_count, 2.5, "2.5"},
        {quantity_count, 999949, "999.9k"},
        {quantity_count, 999950, "1.0M"},
        {quantity_count, 0x1p64, "18.4E"},
        {quantity_time, 1, "<0.1 ms"},
        {quantity_time, 4e5, "0.4 ms"},
        {quantity_time, 999.6e6, "1.00 s"},
        {quantity_time, 119.7e9, "2m00s"},
        {quantity_time, 7260e9, "2h01m"},
        {quantity_memory, 1000, "1.0 MiB"},
        {quantity_memory, 3 << 20, "3.0 GiB"},
        {quantity_percent, 0, "0.0%"},
        {quantity_percent, 1e-9, "<0.1%"},
        {quantity_percent, 0.9999, ">99.9%"},
        {quantity_percent, 1, "100.0%"},
        {quantity_percent, -0.004, "-0.4%"},
        {quantity_times, 0.01, "<0.1x"},
        {quantity_times, 123.4, "123x"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct quantity written = cases[i].write(cases[i].number);
        cr_expect(strcmp(written.text, cases[i].expected) == 0, "got %s, expected %s", written.text,
                  cases[i].expected);
    }
}
