#include <criterion/criterion.h>

#ifdef HAVE_TRANSLATOR

#include <sys/mman.h>
#include <unistd.h>

#include "counters/sim/translator/service/modules.h"

enum { PAGE = 4096 };

static struct code_cache cache;
static struct modules *modules;
static struct exchange nothing_written;

static void start(void) {
    cr_assert(
        code_cache_create(&cache, &(struct run_settings){.sampled_count = -1}, &(struct error){0}));
    modules = modules_create(&cache);
}

static void stop(void) {
    modules_destroy(modules);
    code_cache_destroy(&cache);
}

TestSuite(modules, .init = start, .fini = stop);

/* Asks for the file's module as a task would, and then ends as that task. */
static unsigned run(int fd, const char *mapping) {
    struct stat status;
    cr_assert_eq(fstat(fd, &status), 0);
    struct module_key key = {.file = file_identity_of(&status), .size = PAGE};
    pid_t pid = getpid();
    struct exchange_file exchange = {.shared = &nothing_written, .used_count = 1, .tids = &pid};
    struct requester self = {
        .tid = pid, .pid = pid, .address = (uintptr_t)mapping, .exchange = &exchange};
    cr_assert(modules_add(modules, &key, &self));
    unsigned number = cache_find_module(cache.header, &key);
    cr_assert_not_null(modules_get_file(modules, number, NULL));
    modules_put_file(modules);
    modules_release(modules, pid, ALL_MODULES);
    cr_assert_null(modules_get_file(modules, number, NULL));
    return number;
}

/* A second store through a mapping changes no time, so the file is like a new one that has got the
 * old one's inode within the same tick. Under load, making one that is so young takes a few tries.
 */
Test(modules, a_young_file_is_known_by_its_bytes_once_it_has_been_let_go) {
    for (int tries = 0; tries < 1000; tries++) {
        int fd = memfd_create("code", 0);
        cr_assert_eq(ftruncate(fd, PAGE), 0);
        char *bytes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        *bytes = 1;
        unsigned first = run(fd, bytes), second = run(fd, bytes);
        cr_assert_eq(first, second);
        bool young = cache_module(cache.header, first)->state == MODULE_UNCHECKED;
        *bytes = 2;
        if (young) cr_assert_neq(run(fd, bytes), first);
        munmap(bytes, PAGE);
        close(fd);
        if (young) return;
    }
    cr_assert_fail("no file was taken to be young");
}

#endif
