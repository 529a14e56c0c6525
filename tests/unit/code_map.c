#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/stacks/unwind/code_map.h"

static struct run *run;
static struct code_map map;

static void set_up(void) {
    run = run_create();
}

static void tear_down(void) {
    code_map_clear(&map);
    run_destroy(run);
}

TestSuite(code_map, .init = set_up, .fini = tear_down);

Test(code_map, overlapping_mappings_agree_with_a_table_of_every_address) {
    enum { ADDRESSES = 64 };
    struct {
        uint64_t inode, offset;
    } table[ADDRESSES] = {0};
    unsigned seed = 1;
    for (uint64_t inode = 1; inode < 500; inode++) {
        struct mapping mapping = {.start = rand_r(&seed) % 48, .path = "/a", .inode = inode};
        mapping.end = mapping.start + rand_r(&seed) % 16;
        mapping.file_offset = rand_r(&seed) % 1000;
        code_map_add(&map, run, &mapping);
        for (uint64_t at = mapping.start; at < mapping.end; at++) {
            table[at].inode = inode;
            table[at].offset = mapping.file_offset + at - mapping.start;
        }
        for (uint64_t at = 0; at < ADDRESSES; at++) {
            const struct code_range *range = code_map_find(&map, at);
            cr_assert_eq(range ? range->mapping.inode : 0, table[at].inode);
            if (!range) continue;
            cr_assert_eq(range->mapping.file_offset + at - range->mapping.start, table[at].offset);
        }
    }
}

static const char *path_kept_for(const char *path) {
    code_map_add(&map, run, &(struct mapping){.start = 0, .end = 1, .path = path});
    return map.ranges[0].mapping.path;
}

Test(code_map, only_files_and_the_vdso_keep_a_path) {
    cr_assert_str_eq(path_kept_for("/bin/a b (deleted)"), "/bin/a b");
    cr_assert_str_eq(path_kept_for("[vdso]"), "[vdso]");
    cr_assert_null(path_kept_for("//anon"));
    cr_assert_null(path_kept_for("[heap]"));
    cr_assert_null(path_kept_for(""));
}

Test(code_map, proc_gives_the_code_and_not_the_data) {
    code_map_read_proc(&map, run, getpid());
    cr_assert_not_null(code_map_find(&map, (uintptr_t)set_up));
    cr_assert_null(code_map_find(&map, (uintptr_t)&map));
}
