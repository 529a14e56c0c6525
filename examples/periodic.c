/* Reads a meter on its own thread after each step of some work. Step N touches 1,000 * N new
 * pages. Counts page faults, which every machine can, or the events in its argument.
 *
 *     cc periodic.c $(pkg-config --cflags --libs papitree)
 *     ./a.out instructions,cycles */
#include <papitree.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch_new_pages(size_t count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = count * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return;
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page) ((volatile char *)memory)[at] = 1;
    munmap(memory, size);
}

int main(int argc, char **argv) {
    struct papitree_error error;
    const char *events = argc > 1 ? argv[1] : "page-faults", *name;
    papitree_meter *meter = papitree_open(PAPITREE_THREAD, events, PAPITREE_USER, &error);
    if (!meter || !papitree_start(meter, &error)) {
        fprintf(stderr, "%s\n%s\n", error.cause, error.remedy);
        papitree_close(meter);
        return 1;
    }
    for (size_t step = 1; step <= 3; step++) {
        touch_new_pages(1000 * step);
        papitree_read(meter);
        for (size_t i = 0; (name = papitree_name(meter, i)); i++)
            printf("step %zu: %s %g, so far %g\n", step, name, papitree_interval(meter, name).value,
                   papitree_total(meter, name).value);
    }
    papitree_close(meter);
    return 0;
}
