/* Instructions that make several accesses. Each probe runs in a forked child, which does nothing
 * else, and its counts follow from arithmetic. */
#include <immintrin.h>

#include "faithful.h"

enum { LINES = 1 << 16, LINE = 64, SIZE = LINES * LINE };

static void in_child(void (*job)(char *)) {
    char *memory = map(2 * SIZE + PAGE, READ_WRITE);
    if (fork() == 0) {
        job(memory);
        _exit(0);
    }
    wait(NULL);
}

/* SIZE / 8 rounds, with two accesses each, over 2 * LINES lines. */
static void copy(char *memory) {
    char *from = memory + SIZE - 8, *to = memory + 2 * SIZE - 8;
    size_t rounds = SIZE / 8;
    __asm__ volatile("std; rep movsq; cld" : "+S"(from), "+D"(to), "+c"(rounds) : : "memory");
}

/* Six of eight lanes are active, each in a new line. */
__attribute__((target("avx2"))) static void gather(char *memory) {
    __m256i indexes = _mm256_setr_epi32(0, 16, 32, 48, 64, 80, 96, 112), sum = indexes;
    __m256i mask = _mm256_setr_epi32(-1, -1, 0, -1, -1, 0, -1, -1);
    for (size_t at = 0; at < SIZE; at += 8 * LINE)
        sum = _mm256_mask_i32gather_epi32(sum, (const int *)(memory + at), indexes, mask, 4);
    __asm__ volatile("" : : "x"(sum));
}

/* Each pair of loads is 4 GB apart, so they differ only in their upper 32 bits. */
static void far_apart(char *unused) {
    (void)unused;
    volatile char *memory = map((4UL << 30) + SIZE, PROT_READ);
    for (size_t at = 0; at < SIZE; at += LINE) (void)(memory[at] + memory[at + (4UL << 30)]);
}

static void rep_copy(void) {
    in_child(copy);
}

static void masked_gather(void) {
    in_child(gather);
}

static void whole_addresses(void) {
    in_child(far_apart);
}

const struct probe counted_probes[] = {
    {"rep-copy", rep_copy},
    {"masked-gather", masked_gather},
    {"whole-addresses", whole_addresses},
    {0},
};
