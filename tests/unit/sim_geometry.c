#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "counters/sim/geometry.h"

static void assert_geometry(const struct geometry *geometry, const char *expected) {
    char text[GEOMETRY_TEXT_SIZE];
    geometry_format(geometry, text);
    cr_assert_str_eq(text, expected);
}

Test(sim_geometry, levels_are_read_however_they_are_typed_and_the_rest_stay) {
    static const char *const cases[][2] = {
        {"L1=48K:12,L2=1280K:10,LLC=36M:12", "L1=48K:12,L2=1280K:10,LLC=36M:12"},
        {" l3 = 1 GiB : 64 , l1d=16kb:4,\r\n", "L1=16K:4,L2=1M:8,LLC=1024M:64"},
        {"LLC=8M, L2 = 2M ", "L1=32K:8,L2=2M:8,LLC=8M:16"},
        {"L1=448", "L1=448:7,L2=1M:8,LLC=32M:16"},
        {"L2=192:3", "L1=32K:8,L2=192:3,LLC=32M:16"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct geometry geometry = geometry_from_sysfs("/dev/null");
        struct error error;
        cr_assert(geometry_parse(&geometry, cases[i][0], &error), "%s", error.cause);
        assert_geometry(&geometry, cases[i][1]);
    }
}

Test(sim_geometry, a_cache_that_cannot_exist_is_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {" , ", "names no cache"},
        {"L4=1M:8", "L1, L2 and LLC"},
        {"L1", "LEVEL=SIZE:WAYS"},
        {"L1=32K:", "LEVEL=SIZE:WAYS"},
        {"L1=100", "whole number of sets"},
        {"L1=-32K:8", "LEVEL=SIZE"},
        {"L2=1.25M:10", "whole numbers"},
        {"L1=32K:8:64", "LEVEL=SIZE"},
        {"L1=32K:0", "from 1 to 64"},
        {"L1=32K:128", "from 1 to 64"},
        {"L1=32K:7", "whole number of sets"},
        {"L1=0:8", "whole number"},
        {"LLC=99999999999999999999G:8", "largest size"},
        {"L3=1M:8,LLC=2M:8", "twice"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct geometry geometry = geometry_from_sysfs("/nowhere");
        struct error error;
        cr_assert(!geometry_parse(&geometry, cases[i][0], &error), "%s", cases[i][0]);
        cr_assert(strstr(error.cause, cases[i][1]), "%s: %s", cases[i][0], error.cause);
    }
}

Test(sim_geometry, sysfs_gives_the_data_caches_and_a_level_without_ways_gets_the_usual_size) {
    char folder[] = "/tmp/papitree-test-XXXXXX";
    cr_assert(mkdtemp(folder));
    char *fill = xasprintf(
        "cd %s && cache() { mkdir index$1 && cd index$1 && echo $2 >type && echo $3 >level &&"
        " echo $4 >size && echo $5 >ways_of_associativity && cd ..; } && cache 0 Data 1 48K 12 &&"
        " cache 1 Instruction 1 32K 8 && cache 2 Unified 2 2048K 0 && cache 3 Unified 3 36608K 11",
        folder);
    char *clear = xasprintf("rm -r %s", folder);
    cr_assert_eq(system(fill), 0);
    struct geometry geometry = geometry_from_sysfs(folder);
    cr_assert_eq(system(clear), 0);
    free(fill);
    free(clear);
    assert_geometry(&geometry, "L1=48K:12,L2=1M:8,LLC=36608K:11");
}
