/* mixture JOB: runs a job that is long enough for --fast to skip most of it, in a forked child,
 * which executes the same instructions in every run.
 *
 *     special   the instructions and events that the translator counts in ways of their own
 *     walks     `early` walks a table at random, and then `late` does so three times as long
 *     region    loads that hit, and then a region with a short walk
 *     sharing   two threads write to one cache line */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../include/papitree_region.h"

#define APART __attribute__((noinline)) static

enum { TABLE_WORDS = 1 << 19 };

static volatile uint64_t sink;

APART void *spin(void *word) {
    for (int i = 0; i < 12000000; i++) ++*(volatile uint64_t *)word;
    return NULL;
}

APART uint64_t *make_table(void) {
    uint64_t *table = malloc(TABLE_WORDS * sizeof *table);
    if (!table) _exit(1);
    for (size_t i = 0; i < TABLE_WORDS; i++) table[i] = i;
    return table;
}

APART void walk(const uint64_t *table, int steps) {
    uint64_t random = 1, sum = 0;
    while (steps--) {
        random = random * 6364136223846793005 + 1442695040888963407;
        sum += table[(random >> 40) % TABLE_WORDS];
    }
    sink = sum;
}

APART void early(const uint64_t *table) {
    walk(table, 3000000);
    sink++;
}

APART void late(const uint64_t *table) {
    walk(table, 9000000);
    sink++;
}

APART void walks(void) {
    spin(&(uint64_t){0});
    uint64_t *table = make_table();
    early(table);
    late(table);
    free(table);
}

APART void region(void) {
    uint64_t *table = make_table();
    spin(&(uint64_t){0});
    papitree_region_begin("walk");
    walk(table, 150000);
    papitree_region_end("walk");
    free(table);
}

APART void sharing(void) {
    static _Alignas(64) uint64_t words[2];
    pthread_t other;
    if (pthread_create(&other, NULL, spin, &words[1])) _exit(1);
    spin(&words[0]);
    pthread_join(other, NULL);
}

#ifdef __x86_64__
static sigjmp_buf after_fault;

static void on_fault(int number) {
    siglongjmp(after_fault, number);
}

static void copy_by_rep(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

__attribute__((target("avx2"))) APART void gather(const char *bytes) {
    __asm__ volatile("vpcmpeqd %%ymm1, %%ymm1, %%ymm1\n\tvpxor %%ymm2, %%ymm2, %%ymm2\n\t"
                     "vpgatherdd %%ymm1, (%0,%%ymm2,4), %%ymm0"
                     :
                     : "r"(bytes)
                     : "xmm0", "xmm1", "xmm2");
}

__attribute__((target("avx512f"))) APART void load_masked(const char *bytes, unsigned mask) {
    __asm__ volatile("kmovw %1, %%k1\n\tvmovdqu32 (%0), %%zmm0%{%%k1%}"
                     :
                     : "r"(bytes), "r"(mask)
                     : "xmm0", "k1");
}

APART void fault_in_copy(char *bytes, const char *end) {
    if (!sigsetjmp(after_fault, 1)) copy_by_rep(bytes, end - 640, 1000);
}

APART void special(void) {
    enum { SIZE = 8 << 20, ACCESS = PROT_READ | PROT_WRITE, FLAGS = MAP_PRIVATE | MAP_ANONYMOUS };
    static const uint8_t add_word[] = {0x48, 0x8b, 0x07, 0x48, 0x01, 0xf0, 0xc3};
    char *bytes = mmap(NULL, SIZE + 4096, ACCESS, FLAGS, -1, 0);
    void *code = mmap(NULL, 4096, ACCESS | PROT_EXEC, FLAGS, -1, 0);
    if (bytes == MAP_FAILED || code == MAP_FAILED || mprotect(bytes + SIZE, 4096, PROT_NONE))
        _exit(1);
    memcpy(code, add_word, sizeof add_word);
    signal(SIGSEGV, on_fault);
    for (unsigned i = 0; i < 2400000; i++) {
        sink = ((uint64_t(*)(void *, uint64_t))code)(bytes + i % 4096, i);
        __asm__ volatile("prefetcht0 (%0)\n\tmovnti %0, 64(%0)" : : "r"(bytes) : "memory");
        if (i % 64) continue;
        copy_by_rep(bytes + i % 61, bytes + SIZE / 2, i % 200000 ? i % 300 : SIZE / 4);
        if (__builtin_cpu_supports("avx2")) gather(bytes);
        if (__builtin_cpu_supports("avx512f")) load_masked(bytes, i % 3);
        if (i % 16384 == 0) fault_in_copy(bytes, bytes + SIZE);
    }
}
#endif

int main(int argc, char **argv) {
    static const struct job {
        const char *name;
        void (*run)(void);
    } jobs[] = {
#ifdef __x86_64__
        {"special", special},
#endif
        {"walks", walks},     {"region", region}, {"sharing", sharing}, {0},
    };
    const struct job *job = jobs;
    while (job->name && (argc != 2 || strcmp(job->name, argv[1]) != 0)) job++;
    if (!job->name) return 2;
    if (fork() == 0) {
        job->run();
        _exit(0);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}
