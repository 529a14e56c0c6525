#include <criterion/criterion.h>

#include "counters/perf/perf_record.h"

static bool is_in_kernel(struct perf_event_attr attr, uint16_t landed_in) {
    struct {
        struct perf_event_header header;
        uint64_t time_ns, events, enabled_ns, register_abi;
    } record = {.header = {PERF_RECORD_SAMPLE, landed_in, sizeof record},
                .register_abi = PERF_SAMPLE_REGS_ABI_NONE};
    struct sample sample;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
    perf_record_sample(&record.header, &attr, &sample);
    return sample.in_kernel;
}

Test(sampling_record, an_event_of_both_modes_is_where_its_interrupt_landed) {
    struct perf_event_attr both = {0};
    cr_assert(is_in_kernel(both, PERF_RECORD_MISC_KERNEL));
    cr_assert_not(is_in_kernel(both, PERF_RECORD_MISC_USER));
}

Test(sampling_record, a_late_interrupt_does_not_move_an_event_to_the_mode_that_is_not_counted) {
    struct perf_event_attr user = {.exclude_kernel = 1}, kernel = {.exclude_user = 1};
    cr_assert_not(is_in_kernel(user, PERF_RECORD_MISC_KERNEL));
    cr_assert(is_in_kernel(kernel, PERF_RECORD_MISC_USER));
}
