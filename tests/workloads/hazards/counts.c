/* Known counts. The parent works before it forks, so inherited counts show up. */
#include "hazards.h"

static volatile char *touch(size_t bytes) {
    size_t page = sysconf(_SC_PAGESIZE);
    volatile char *memory = map(bytes + 1, MAP_PRIVATE);
    for (size_t i = 0; i < bytes; i += page) memory[i] = 0;
    return memory;
}

/* N dependent loads, visiting every 64-byte line in a scrambled cycle. `bytes` is a power of 2. */
static void chase(size_t bytes) {
    volatile char *memory = touch(bytes);
    size_t line = 0, mask = bytes / 64 - 1;
    for (long left = N * 1000; left > 0; left--)
        line = (line * 1664525 + 1013904223 + memory[line * 64]) & mask;
}

static int do_pages(void) {
    touch(N * sysconf(_SC_PAGESIZE));
    pid_t pid = split();
    if (pid == 0) touch(M * sysconf(_SC_PAGESIZE));
    return expect_child(pid);
}

static int do_cache(void) {
    chase(8 << 10);
    pid_t pid = split();
    if (pid > 0) return reap(pid);
    chase(128 << 20);
    _exit(0);
}

const struct hazard counts_hazards[] = {
    {"pages", do_pages, 2000, 5000, "2 1 0 0 (N faults in the root and M in the child, + startup)"},
    {"cache", do_cache, 4000, 0, "2 1 0 0 (1000N loads each: the root's hit, the child's miss)"},
    {0},
};
