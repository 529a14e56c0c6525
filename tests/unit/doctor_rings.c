#include <criterion/criterion.h>

#include "counters/self-check/workload.h"
#include "tracer/cli/doctor/chases.h"

static uint64_t l2_ring_kib(uint64_t l1d_kib, uint64_t l2_kib) {
    struct caches caches = {{l1d_kib << 10, l2_kib << 10, 32 << 20}};
    return chase_for(LEVEL_L2, &caches).lines * SELF_CHECK_LINE >> 10;
}

/* A level keeps at most its own size of a ring, and the check allows it 45% of the loads. */
Test(doctor_rings, the_l2_ring_overflows_the_level_that_lion_cove_hides_from_sysfs) {
    cr_assert_lt(192.0 / l2_ring_kib(48, 2560), 0.45);
    cr_assert_lt(192.0 / l2_ring_kib(48, 3072), 0.45);
}

Test(doctor_rings, the_l2_ring_is_thrice_l1d_and_leaves_a_third_of_l2_free) {
    for (uint64_t l2_kib = 256; l2_kib <= 4096; l2_kib += 256) {
        cr_assert_geq(l2_ring_kib(32, l2_kib), 3UL * 32);
        cr_assert_leq(l2_ring_kib(32, l2_kib), l2_kib * 2 / 3);
    }
}
