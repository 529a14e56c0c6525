#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/stacks/space.h"

static struct run *run;
static struct space space;

static void set_up(void) {
    run = run_create();
}

static void tear_down(void) {
    space_clear(&space);
    run_destroy(run);
}

TestSuite(address_space, .init = set_up, .fini = tear_down);

Test(address_space, overlapping_mappings_agree_with_a_table_of_every_address) {
    enum { ADDRESSES = 64 };
    struct {
        uint64_t inode, offset;
    } table[ADDRESSES] = {0};
    unsigned seed = 1;
    for (uint64_t inode = 1; inode < 500; inode++) {
        struct mapping mapping = {.start = rand_r(&seed) % 48, .path = "/a", .inode = inode};
        mapping.end = mapping.start + rand_r(&seed) % 16;
        mapping.file_offset = rand_r(&seed) % 1000;
        space_map(&space, run, &mapping);
        for (uint64_t at = mapping.start; at < mapping.end; at++) {
            table[at].inode = inode;
            table[at].offset = mapping.file_offset + at - mapping.start;
        }
        for (uint64_t at = 0; at < ADDRESSES; at++) {
            const struct code_range *region = space_find(&space, at);
            cr_assert_eq(region ? region->mapping.inode : 0, table[at].inode);
            if (!region) continue;
            cr_assert_eq(region->mapping.file_offset + at - region->mapping.start,
                         table[at].offset);
        }
    }
}

static const char *path_kept_for(const char *path) {
    space_map(&space, run, &(struct mapping){.start = 0, .end = 1, .path = path});
    return space.regions[0].mapping.path;
}

Test(address_space, only_files_and_the_vdso_keep_a_path) {
    cr_assert_str_eq(path_kept_for("/bin/a b (deleted)"), "/bin/a b");
    cr_assert_str_eq(path_kept_for("[vdso]"), "[vdso]");
    cr_assert_null(path_kept_for("//anon"));
    cr_assert_null(path_kept_for("[heap]"));
    cr_assert_null(path_kept_for(""));
}

Test(address_space, proc_gives_the_code_and_not_the_data) {
    space_fill(&space, run, getpid());
    cr_assert_not_null(space_find(&space, (uintptr_t)set_up));
    cr_assert_null(space_find(&space, (uintptr_t)&space));
}
