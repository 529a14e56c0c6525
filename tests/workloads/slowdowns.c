/* slowdowns: regressions that have nothing to do with data caches. Each job does the same work in a
 * fast and a slow way.
 *
 * Usage: slowdowns NAME fast|slow [PERCENT]
 * The job runs in a forked child, so its row leaves out the set-up. PERCENT scales its length. With
 * no arguments it lists each job, with the part of estimated-cycles that should grow.
 */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline)) static
#else
#define APART __attribute__((noipa)) static
#endif

enum { BYTES = 1 << 19 };
static unsigned char noise[BYTES], ordered[BYTES];
static volatile long result;

/* The instructions and accesses are the same either way. Only the order of the values differs. */
APART void branches(bool slow, long steps) {
    const unsigned char *data = slow ? noise : ordered;
    long sum = 0;
    for (long i = 0; i < steps; i++)
        if (data[i % BYTES] & 128) {
            sum += i;
            __asm__ volatile(""); /* or this would be a conditional move */
        }
    result = sum;
}

APART long add(long x) {
    return x + 3;
}

APART long flip(long x) {
    return x ^ 5;
}

APART long halve(long x) {
    return x >> 1;
}

APART long subtract(long x) {
    return x - 7;
}

APART void indirect(bool slow, long steps) {
    static long (*const table[])(long) = {add, flip, halve, subtract};
    const unsigned char *data = slow ? noise : ordered;
    long value = 0;
    for (long i = 0; i < steps; i++) value = table[data[i % BYTES] >> 6](value);
    result = value;
}

APART void division(bool slow, long steps) {
    volatile uint64_t eight = 8;
    uint64_t value = 1, divisor = eight;
    if (slow)
        for (long i = 0; i < steps; i++) value = value / divisor + INT64_MAX;
    else
        for (long i = 0; i < steps; i++) value = (value >> 3) + INT64_MAX;
    result = (long)value;
}

APART void atomics(bool slow, long steps) {
    static volatile long counters[8];
    for (long i = 0; i < steps; i++)
        if (slow)
            __atomic_fetch_add(&counters[i % 8], i, __ATOMIC_SEQ_CST);
        else
            counters[i % 8] += i;
}

APART void writes(bool slow, long steps) {
    FILE *out = fopen("/dev/null", "w");
    if (!out) abort();
    setvbuf(out, NULL, slow ? _IOLBF : _IOFBF, BUFSIZ);
    for (long i = 0; i < steps; i++) fputs("a short line\n", out);
    fclose(out);
}

APART void faults(bool slow, long steps) {
    enum { SIZE = 256 << 10 };
    char *block = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == MAP_FAILED) abort();
    for (long round = 0; round < steps; round++) {
        for (int i = 0; i < SIZE; i += 64) ((volatile char *)block)[i] = 1;
        if (slow) madvise(block, SIZE, MADV_DONTNEED);
    }
}

#ifdef __x86_64__
/* A ring of small blocks, a line each, of which each jumps `step` lines ahead. */
__asm__(".macro ring name, lines, step\n"
        "    .balign 4096\n"
        "\\name: .set .Lline, 0\n"
        "    .rept \\lines\n"
        "    .balign 64\n"
        "    .byte 0x48, 0xff, 0xcf, 0x74, 5, 0xe9\n" /* dec %rdi; jz to the ret; jmp */
        "    .long ((.Lline + \\step) % \\lines - .Lline) * 64 - 10\n"
        "    ret\n"
        "    .set .Lline, .Lline + 1\n"
        "    .endr\n"
        ".endm\n"
        ".pushsection .text\n"
        "ring scattered, 32768, 4099\n"
        "ring compact, 64, 5\n"
        ".popsection");
void scattered(long steps), compact(long steps);

APART void code(bool slow, long steps) {
    (slow ? scattered : compact)(steps);
}
#endif

static const struct job {
    const char *name, *part;
    void (*run)(bool slow, long steps);
    long steps;
} jobs[] = {
    {"branches", "branch-cost", branches, 30000000},
    {"indirect", "branch-cost", indirect, 15000000},
    {"division", "work-cost", division, 20000000},
    {"atomics", "work-cost", atomics, 20000000},
    {"writes", "kernel-cost", writes, 1000000},
    {"faults", "kernel-cost", faults, 2000},
#ifdef __x86_64__
    {"code", "code-cost", code, 10000000},
#endif
};

static int run_in_child(const struct job *job, bool slow, long percent) {
    uint64_t state = 1;
    for (int i = 0; i < BYTES; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        noise[i] = state >> 56;
        ordered[i] = i >> 8;
    }
    if (fork() == 0) {
        job->run(slow, job->steps * percent / 100);
        _exit(0);
    }
    int status;
    return wait(&status) < 0 || status != 0;
}

int main(int argc, char **argv) {
    for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++)
        if (argc == 1)
            printf("%s %s\n", job->name, job->part);
        else if (argc > 2 && strcmp(argv[1], job->name) == 0)
            return run_in_child(job, strcmp(argv[2], "slow") == 0, argc > 3 ? atol(argv[3]) : 100);
    return argc == 1 ? 0 : 2;
}
