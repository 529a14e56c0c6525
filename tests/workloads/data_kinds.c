/* data_kinds FILE
 *
 * Reads the same number of lines from 256 KiB of each kind of memory, 16 bytes of each line. FILE
 * is mapped, and must be that large. It prints where its blocks lie in their pages. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))

enum { BYTES = 256 << 10, LINE = 64, LAPS = 200, BLOCKS = 64, BLOCK_BYTES = BYTES / BLOCKS };

_Alignas(LINE) char zeroed_global[BYTES];
static _Alignas(LINE) const char constant_global[BYTES] = {1};

NOINLINE static void sweep(const void *start, size_t bytes) {
    const volatile long *words = start;
    for (size_t i = 0; i < bytes / sizeof *words; i += LINE / sizeof *words)
        (void)words[i], (void)words[i + 1];
}

static void *checked(void *block) {
    if (!block || block == MAP_FAILED) abort();
    printf("%lx\n", (unsigned long)((uintptr_t)block % 4096));
    return block;
}

NOINLINE void *by_malloc(void) {
    return checked(malloc(BLOCK_BYTES)); /* line of by_malloc */
}

NOINLINE void *by_calloc(void) {
    return checked(calloc(BYTES / 8, 8));
}

NOINLINE void *by_realloc(void *block) {
    return checked(realloc(block, BYTES));
}

NOINLINE void *by_memalign(void) {
    void *block = NULL;
    return checked(posix_memalign(&block, LINE, BYTES) ? NULL : block);
}

NOINLINE void *by_mmap(void) {
    return checked(mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    _Alignas(LINE) char on_stack[BYTES];
    memset(on_stack, 0, sizeof on_stack);
    void *blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) blocks[i] = by_malloc();
    const void *wholes[] = {
        by_calloc(),
        by_realloc(checked(malloc(1))),
        by_memalign(),
        by_mmap(),
        zeroed_global,
        constant_global,
        on_stack,
        checked(mmap(NULL, BYTES, PROT_READ, MAP_PRIVATE, open(argv[1], O_RDONLY), 0)),
    };
    for (int lap = 0; lap < LAPS; lap++) {
        for (int i = 0; i < BLOCKS; i++) sweep(blocks[i], BLOCK_BYTES);
        for (size_t i = 0; i < sizeof wholes / sizeof *wholes; i++) sweep(wholes[i], BYTES);
    }
    for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
    return 0;
}
