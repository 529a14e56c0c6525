/* Small kernels with the memory behaviour of real programs, for scripts/bench-clock and for the
 * tests of the cache model.
 *
 * Usage: kernels [NAME [KIB [OPERATIONS]]]
 * Without arguments it lists the names. The data, of KIB (a power of two), is set up first. The
 * kernel then runs in a forked child, whose row therefore leaves out the set-up, and prints its
 * CPU time in nanoseconds per operation. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Kept as written, whatever the compiler. */
#define KERNEL __attribute__((noinline)) static uint64_t
#define KEEP(value) __asm__ volatile("" : "+r"(value))

enum { WORDS_PER_LINE = 8, WORDS_PER_PAGE = 512, HUGE_PAGE = 2 << 20 };

static uint64_t *words;
static size_t word_count, line_count;

static uint64_t mix(uint64_t x) {
    x *= 0x9e3779b97f4a7c15;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

/* ---- set-ups ---- */

static void count_up(void) {
    for (size_t i = 0; i < word_count; i++) words[i] = i;
}

static void fill_randomly(void) {
    for (size_t i = 0; i < word_count; i++) words[i] = mix(i + 1);
}

static void fill_huge_pages(void) {
    madvise(words, word_count * sizeof *words, MADV_HUGEPAGE);
    fill_randomly();
}

/* Links all lines into one ring: `step` lines apart, and shuffled within runs of `window`. */
static void link_lines(size_t step, size_t window) {
    uint32_t *order = calloc(line_count, sizeof *order);
    if (!order) abort();
    for (size_t first = 0, at = 0; first < step; first++)
        for (size_t line = first; line < line_count; line += step) order[at++] = line;
    for (size_t i = 0; i < line_count; i++) {
        size_t other = i - mix(i) % (i % window + 1);
        uint32_t line = order[i];
        order[i] = order[other];
        order[other] = line;
    }
    count_up();
    for (size_t i = 0; i < line_count; i++)
        words[order[i] * WORDS_PER_LINE] =
            (uintptr_t)&words[order[(i + 1) % line_count] * WORDS_PER_LINE];
    free(order);
}

static void link_forward(void) {
    link_lines(1, 1);
}

static void link_backward(void) {
    for (size_t i = 0; i < line_count; i++)
        words[i * WORDS_PER_LINE] = (uintptr_t)&words[(i - 1) % line_count * WORDS_PER_LINE];
}

static void link_by_4_lines(void) {
    link_lines(4, 1);
}

static void link_by_65_lines(void) {
    link_lines(65, 1);
}

static void link_within_16_pages(void) {
    link_lines(1, 16 * WORDS_PER_PAGE / WORDS_PER_LINE);
}

static void link_randomly(void) {
    link_lines(1, line_count);
}

static void link_huge_pages(void) {
    madvise(words, word_count * sizeof *words, MADV_HUGEPAGE);
    link_randomly();
}

/* A complete binary tree, a line to a node, with its nodes scattered as an allocator leaves them.
 */
static uint64_t *tree_node(size_t number) {
    return number < line_count ? &words[(number - 1) * 0x9e3779b1 % line_count * WORDS_PER_LINE]
                               : NULL;
}

static void plant_tree(void) {
    count_up();
    for (size_t number = 1; number < line_count; number++)
        for (size_t side = 0; side < 2; side++)
            tree_node(number)[side] = (uintptr_t)tree_node(2 * number + side);
}

/* ---- kernels: each does `count` operations ---- */

KERNEL chase(size_t count) {
    uint64_t *node = words, sum = 0;
    while (count--) {
        sum += node[1];
        node = (uint64_t *)node[0];
    }
    return sum;
}

/* Eight lists, a step of each in turn. An operation is one step. */
KERNEL chase_eight(size_t count) {
    uint64_t *nodes[8];
    for (size_t i = 0; i < 8; i++) nodes[i] = &words[i * (word_count / 8)];
    for (; count >= 8; count -= 8) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++) nodes[i] = (uint64_t *)*nodes[i];
    }
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) sum += *nodes[i];
    return sum;
}

static inline uint64_t sum_every(size_t step, size_t count) {
    uint64_t sum = 0, mask = word_count - 1;
    for (size_t i = 0; i < count; i++) {
        sum += words[i * step & mask];
        KEEP(sum);
    }
    return sum;
}

KERNEL scan(size_t count) {
    return sum_every(1, count);
}

/* One field of each 64-byte record. */
KERNEL field(size_t count) {
    return sum_every(WORDS_PER_LINE, count);
}

/* Down the columns of a matrix whose rows have a page and a line. */
KERNEL columns(size_t count) {
    return sum_every(WORDS_PER_PAGE + WORDS_PER_LINE, count);
}

/* 32 rows that are a page apart, and so share a set of L1. */
KERNEL conflict(size_t count) {
    uint64_t sum = 0, mask = (word_count - 1) % (32 * WORDS_PER_PAGE);
    for (size_t i = 0; i < count; i++)
        sum += ((volatile uint64_t *)words)[i * WORDS_PER_PAGE & mask];
    return sum;
}

/* An operation copies a line, in calls of memcpy for a page. */
KERNEL copy(size_t count) {
    size_t half = word_count / 2, size = WORDS_PER_PAGE * sizeof *words;
    KEEP(size);
    for (size_t at = 0; at < count * WORDS_PER_LINE; at += WORDS_PER_PAGE)
        memcpy(words + half + at % half, words + at % half, size);
    return words[half];
}

/* A five-point stencil on a grid that is 1,024 cells wide. */
KERNEL stencil(size_t count) {
    const size_t width = 1024, half = word_count / 2;
    const uint64_t *in = words;
    uint64_t *out = words + half;
    for (size_t at = width; count--; at = at + 1 < half - width ? at + 1 : width)
        out[at] = in[at - width] + in[at - 1] + in[at] + in[at + 1] + in[at + width];
    return out[width];
}

KERNEL transpose(size_t count) {
    const size_t half = word_count / 2, bits = __builtin_ctzll(half), row_bits = bits / 2;
    uint64_t *in = words;
    for (size_t i = 0; i < count; i++) {
        size_t at = i & (half - 1);
        in[half + ((at << row_bits | at >> (bits - row_bits)) & (half - 1))] = in[at];
    }
    return in[half];
}

KERNEL histogram(size_t count) {
    uint64_t *bins = words, mask = word_count - 1;
    for (size_t i = 0; i < count; i++) bins[mix(i) & mask]++;
    return bins[0];
}

/* A sparse matrix times a vector: indexes in order, and what they index at random. */
KERNEL gather(size_t count) {
    uint64_t sum = 0, half = word_count / 2;
    for (size_t i = 0; i < count; i++) sum += words[half + (words[i & (half - 1)] & (half - 1))];
    return sum;
}

/* A pass of a radix sort, to 256 buckets. */
KERNEL partition(size_t count) {
    uint64_t *in = words, half = word_count / 2, ends[256];
    for (size_t i = 0; i < 256; i++) ends[i] = i * (half / 256 + WORDS_PER_LINE);
    for (size_t i = 0; i < count; i++) {
        uint64_t value = in[i & (half - 1)];
        in[half + (ends[value % 256]++ & (half - 1))] = value;
    }
    return in[half];
}

/* Look-ups in a hash table, with some work on each result. */
static inline uint64_t probe_ahead(size_t count, size_t ahead) {
    uint64_t sum = 0, mask = word_count - 1;
    for (size_t i = 0; i < count; i++) {
        if (ahead) __builtin_prefetch(&words[mix(i + ahead) & mask]);
        uint64_t value = words[mix(i) & mask];
        for (int round = 0; round < 6; round++) value = mix(value);
        sum += value;
    }
    return sum;
}

KERNEL probe(size_t count) {
    return probe_ahead(count, 0);
}

KERNEL probe_prefetching(size_t count) {
    return probe_ahead(count, 12);
}

/* An operation is one step of a search. */
KERNEL binary_search(size_t count) {
    uint64_t sum = 0;
    for (size_t searches = count / __builtin_ctzll(word_count); searches--;) {
        uint64_t key = mix(searches + sum) & (word_count - 1), at = 0;
        for (size_t size = word_count / 2; size; size /= 2)
            at += -(uint64_t)(words[at + size] <= key) & size;
        sum += at;
    }
    return sum;
}

KERNEL tree_search(size_t count) {
    uint64_t sum = 0;
    for (size_t searches = count / __builtin_ctzll(line_count); searches--;) {
        uint64_t key = mix(searches + sum);
        for (uint64_t *node = words; node; node = (uint64_t *)node[key & 1], key >>= 1)
            sum += node[2];
    }
    return sum;
}

/* A table-driven state machine, as in a lexer or a decompressor. */
KERNEL automaton(size_t count) {
    uint64_t state = 0, mask = word_count - 1;
    for (size_t i = 0; i < count; i++) state = words[(state + i) & mask];
    return state;
}

static size_t bumps;
/* A new thread may wait long at its first ptrace stop, while the other does all of its work. */
static pthread_barrier_t both_started;

__attribute__((noinline)) static void *bump(void *counter) {
    pthread_barrier_wait(&both_started);
    for (size_t left = bumps; left > 0; left--)
        __atomic_fetch_add((uint64_t *)counter, 1, __ATOMIC_RELAXED);
    return NULL;
}

static inline uint64_t in_two_threads(void *(*work)(void *), size_t distance, size_t count) {
    pthread_t thread;
    bumps = count / 2;
    pthread_barrier_init(&both_started, NULL, 2);
    if (pthread_create(&thread, NULL, work, words + distance) != 0) abort();
    work(words);
    pthread_join(thread, NULL);
    return words[0];
}

KERNEL counters_in_one_line(size_t count) {
    return in_two_threads(bump, 1, count);
}

KERNEL counters_apart(size_t count) {
    return in_two_threads(bump, 4 * WORDS_PER_LINE, count);
}

/* Random reads of 700 KiB, of which two don't fit in an L2 of 1 MiB. */
static void *read_table(void *table) {
    for (size_t left = bumps; left > 0; left--)
        (void)((volatile uint64_t *)table)[(mix(left) >> 32) * (700 << 7) >> 32];
    return NULL;
}

KERNEL tables_in_threads(size_t count) {
    return in_two_threads(read_table, word_count / 2, count);
}

KERNEL tables_in_processes(size_t count) {
    bumps = count / 2;
    pid_t child = fork();
    read_table(child ? words : words + word_count / 2);
    if (child == 0) _exit(0);
    return wait(NULL);
}

/* Eight lines fill one set of an 8-way L1, and the stack may add a ninth. */
KERNEL full_set_and_stack(size_t count) {
    volatile uint64_t local = 0;
    volatile uint64_t *rows = words;
    for (size_t i = 0; i < count; i++) local += rows[i % 8 * WORDS_PER_PAGE];
    return local;
}

static const struct kernel {
    const char *name;
    void (*set_up)(void);
    uint64_t (*run)(size_t count);
} kernels[] = {
    {"chase-forward", link_forward, chase},
    {"chase-backward", link_backward, chase},
    {"chase-by-4-lines", link_by_4_lines, chase},
    {"chase-by-65-lines", link_by_65_lines, chase},
    {"chase-within-16-pages", link_within_16_pages, chase},
    {"chase-random", link_randomly, chase},
    {"chase-huge-pages", link_huge_pages, chase},
    {"chase-eight", link_randomly, chase_eight},
    {"scan", count_up, scan},
    {"field", count_up, field},
    {"columns", count_up, columns},
    {"conflict", count_up, conflict},
    {"copy", count_up, copy},
    {"stencil", count_up, stencil},
    {"transpose", count_up, transpose},
    {"histogram", count_up, histogram},
    {"gather", fill_randomly, gather},
    {"partition", fill_randomly, partition},
    {"probe", fill_randomly, probe},
    {"probe-huge-pages", fill_huge_pages, probe},
    {"probe-prefetching", fill_randomly, probe_prefetching},
    {"binary-search", count_up, binary_search},
    {"tree-search", plant_tree, tree_search},
    {"automaton", fill_randomly, automaton},
    {"counters-in-one-line", count_up, counters_in_one_line},
    {"counters-apart", count_up, counters_apart},
    {"tables-in-threads", count_up, tables_in_threads},
    {"tables-in-processes", count_up, tables_in_processes},
    {"full-set-and-stack", count_up, full_set_and_stack},
};

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int run(const struct kernel *kernel, size_t size, size_t count) {
    /* Shared with the child, so that its stores copy no page. Huge pages need a private mapping. */
    bool huge = strstr(kernel->name, "huge");
    char *memory = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                        MAP_ANONYMOUS | (huge ? MAP_PRIVATE : MAP_SHARED), -1, 0);
    if (memory == MAP_FAILED) return perror("mmap"), 1;
    words = (uint64_t *)(memory + (huge ? -(uintptr_t)memory % HUGE_PAGE : 0));
    word_count = size / sizeof *words;
    line_count = word_count / WORDS_PER_LINE;
    kernel->set_up();

    int status = 0;
    if (fork()) return wait(&status) < 0 || status != 0;
    /* The kernel fills in the child's page tables now, and not while the clock runs. */
    if (madvise(words, size, MADV_POPULATE_READ) != 0) perror("MADV_POPULATE_READ");
    double start = now_ns();
    uint64_t result = kernel->run(count);
    KEEP(result);
    printf("%.3f\n", (now_ns() - start) / (double)count);
    return 0;
}

int main(int argc, char **argv) {
    size_t kib = argc > 2 ? strtoul(argv[2], NULL, 10) : 65536;
    size_t count = argc > 3 ? strtoul(argv[3], NULL, 10) : 2000000;
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        if (argc == 1) puts(kernels[i].name);
        if (argc > 1 && strcmp(argv[1], kernels[i].name) == 0 && kib >= 16 && !(kib & (kib - 1)))
            return run(&kernels[i], kib << 10, count);
    }
    if (argc > 1)
        fputs("usage: kernels [NAME [KIB [OPERATIONS]]], with KIB a power of two from 16\n",
              stderr);
    return argc > 1 ? 2 : 0;
}
