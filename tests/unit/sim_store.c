#include <criterion/criterion.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counters/sim/valgrind/tool/instrumentation/store.h"

TestSuite(sim_store, .timeout = 120);

enum { BLOCKS = 4000, BLOCK_SIZE = 8, HOST_SIZE = 2000, ROOMY = 256 << 20, TIGHT = 3 << 20 };

static uint8_t guest[BLOCKS * BLOCK_SIZE];
static const struct code_range code = {guest, guest + sizeof guest};

static struct store create(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    return (struct store){memory, size};
}

/* A block's translation is its first byte, many times over. */
static bool add(const struct store *store, int block) {
    uint8_t host[HOST_SIZE], *address = guest + block * BLOCK_SIZE;
    memset(host, *address, sizeof host);
    return store_add(
        store, &(struct translation){address, {{0, BLOCK_SIZE}}, 1, 1, HOST_SIZE, host}, code);
}

/* Whatever is found must be right. */
static bool has(const struct store *store, int block) {
    uint8_t host[HOST_SIZE], *address = guest + block * BLOCK_SIZE;
    struct translation found;
    if (!store_find(store, address, code, &found)) return false;
    memset(host, *address, sizeof host);
    if (found.host_size != HOST_SIZE || memcmp(found.host, host, HOST_SIZE) != 0)
        cr_assert_fail("block %d has a wrong translation", block);
    return true;
}

Test(sim_store, different_programs_at_one_address_each_get_their_own_translation) {
    struct store store = create(ROOMY);
    for (int program = 1; program <= 3; program++) {
        memset(guest, program, sizeof guest);
        cr_assert(!has(&store, 7) && add(&store, 7));
    }
    for (int program = 1; program <= 3; program++) {
        memset(guest, program, sizeof guest);
        cr_assert(has(&store, 7) && !has(&store, 8));
    }
}

Test(sim_store, a_change_to_any_byte_of_any_extent_hides_a_translation) {
    struct store store = create(ROOMY);
    struct translation found, made = {guest + 100, {{0, 5}, {-40, 3}, {60, 7}}, 3, 4, 1, guest};
    cr_assert(store_add(&store, &made, code));
    for (int at = 0; at < 200; at++) {
        bool inside = (at >= 100 && at < 105) || (at >= 60 && at < 63) || (at >= 160 && at < 167);
        guest[at] ^= 1;
        cr_assert_eq(store_find(&store, guest + 100, code, &found), !inside, "byte %d", at);
        guest[at] ^= 1;
    }
    cr_assert(!store_find(&store, guest + 100, (struct code_range){guest + 61, code.end}, &found));
    cr_assert(!store_find(&store, guest + 100, (struct code_range){guest, guest + 166}, &found));
    cr_assert(!store_add(&store, &made, (struct code_range){guest, guest + 166}));
}

Test(sim_store, a_full_store_refuses_more_and_keeps_what_it_has) {
    struct store store = create(TIGHT);
    int added = 0;
    memset(guest, 9, sizeof guest);
    while (added < BLOCKS && add(&store, added)) added++;
    cr_assert(added > 0 && added < TIGHT / HOST_SIZE);
    for (int block = 0; block < BLOCKS; block++) cr_assert_eq(has(&store, block), block < added);
    cr_assert(!add(&(struct store){store.memory, 4096}, 0));
}

static pid_t start_writer(const struct store *store, int first, int step) {
    pid_t pid = fork();
    cr_assert_geq(pid, 0);
    if (pid > 0) return pid;
    for (int block = first; block < BLOCKS; block += step) add(store, block);
    _exit(0);
}

Test(sim_store, writers_at_the_same_time_lose_nothing) {
    struct store store = create(ROOMY);
    for (int program = 1; program <= 5; program++) {
        memset(guest, program, sizeof guest);
        pid_t writers[] = {start_writer(&store, 0, 2), start_writer(&store, 1, 2)};
        for (int i = 0; i < 2; i++) waitpid(writers[i], NULL, 0);
        int found = 0;
        for (int block = 0; block < BLOCKS; block++) found += has(&store, block);
        cr_assert_eq(found, BLOCKS);
    }
}

/* A page that it can't write stops the writer in the middle of an entry, at each round elsewhere.
 */
Test(sim_store, a_writer_that_dies_part_way_leaves_nothing_wrong) {
    size_t page = sysconf(_SC_PAGESIZE);
    memset(guest, 5, sizeof guest);
    for (size_t round = 0; round < 10; round++) {
        struct store store = create(ROOMY);
        char *barrier = (char *)store.memory + TIGHT + round * page;
        int status, found = 0;
        signal(SIGSEGV, _exit);
        mprotect(barrier, page, PROT_READ);
        waitpid(start_writer(&store, 0, 1), &status, 0);
        mprotect(barrier, page, PROT_READ | PROT_WRITE);
        signal(SIGSEGV, SIG_DFL);
        cr_assert_eq(WEXITSTATUS(status), SIGSEGV);

        while (has(&store, found)) found++;
        cr_assert(found > 0 && add(&store, found) && has(&store, found));
        munmap(store.memory, store.size);
    }
}
