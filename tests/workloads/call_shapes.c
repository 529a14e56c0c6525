/* Functions whose instructions and calls are known, entered and left in every way.
 *
 *   call_shapes MODE [EXTRA]
 *
 * Each spends a multiple of UNIT instructions itself, and a few more for each call. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
/* Keeps the call before it from becoming a jump. */
#define RETURNS_HERE() __asm__ volatile("")

enum { UNIT = 10000, ROUNDS = 100 };

static long extra;

__attribute__((always_inline)) static inline void spend(long instructions) {
    long rounds = instructions / 2;
#ifdef __x86_64__
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#else
    while (rounds--) __asm__ volatile("");
#endif
}

APART void leaf(void) {
    spend(UNIT);
}

APART void jumper(void) {
    spend(2 * UNIT);
    leaf();
}

APART void middle(void) {
    jumper();
    leaf();
    spend(3 * UNIT + extra);
}

APART void calls(void) {
    for (int i = 0; i < ROUNDS; i++) middle();
    RETURNS_HERE();
}

APART void odd(int depth);

APART void even(int depth) {
    spend(UNIT);
    if (depth) odd(depth - 1);
    RETURNS_HERE();
}

APART void odd(int depth) {
    spend(2 * UNIT);
    even(depth - 1);
    RETURNS_HERE();
}

APART void recursion(void) {
    even(2 * ROUNDS);
    leaf();
    RETURNS_HERE();
}

APART void digger(int depth) {
    if (depth) digger(depth - 1);
    RETURNS_HERE();
}

APART void depths(void) {
    digger(100000);
    calls();
    RETURNS_HERE();
}

static sigjmp_buf escape;

APART void thrower(void) {
    spend(UNIT);
    siglongjmp(escape, 1);
}

APART void passer(void) {
    thrower();
    RETURNS_HERE();
}

APART void catcher(void) {
    if (!sigsetjmp(escape, 0)) passer();
    spend(5 * UNIT);
}

APART void longjmps(void) {
    for (int i = 0; i < ROUNDS; i++) catcher();
    RETURNS_HERE();
}

APART void handler(int signal) {
    (void)signal;
    leaf();
    spend(2 * UNIT);
}

APART void interrupted(void) {
    raise(SIGUSR1);
    spend(5 * UNIT);
}

/* The handler's stack lies above the frames that it interrupts. */
APART void signals(void) {
    char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    for (int i = 0; i < ROUNDS; i++) interrupted();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static pthread_barrier_t done;

APART void *worker(void *unused) {
    calls();
    pthread_barrier_wait(&done);
    for (;;) pause();
    return unused;
}

/* The process ends while they are in pause. */
APART void threads(void) {
    enum { THREADS = 3 };
    pthread_t thread;
    pthread_barrier_init(&done, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&done);
}

APART void forks(void) {
    leaf();
    if (fork() == 0) {
        calls();
        _exit(0);
    }
    wait(NULL);
}

/* papitree takes SIGUSR2 before it serves the fork, which also ends its warm-up. */
APART void switch_counting(void) {
    kill(getppid(), SIGUSR2);
    if (fork() == 0) _exit(0);
    wait(NULL);
}

APART void window(void) {
    recursion();
    switch_counting();
    calls();
    switch_counting();
    longjmps();
}

APART void killed(void) {
    calls();
    raise(SIGKILL);
}

/* The translator lets go of a process that locks its memory. */
APART void leaves(void) {
    calls();
    mlockall(0);
    calls();
}

/* A loop of 100 units, which a perf map names. */
APART void generated(void) {
    static const unsigned char code[] = {0xb8, 0x20, 0xa1, 0x07, 0x00, /* mov eax, 500000 */
                                         0xff, 0xc8, 0x75, 0xfc,       /* dec eax; jnz */
                                         0xc3};
    void *memory = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char name[64];
    snprintf(name, sizeof name, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(name, "w");
    if (memory == MAP_FAILED || !map) exit(1);
    fprintf(map, "%lx %zx compiled_loop\n", (unsigned long)memory, sizeof code);
    fclose(map);
    ((void (*)(void))memcpy(memory, code, sizeof code))();
    RETURNS_HERE();
}

/* Runs `first` of ./first.so and then `second` of ./second.so, which may get the same address. */
APART void plugins(void) {
    static const char *const names[][2] = {{"./first.so", "first"}, {"./second.so", "second"}};
    for (size_t i = 0; i < 2; i++) {
        void *library = dlopen(names[i][0], RTLD_NOW);
        if (!library) exit(1);
        ((void (*)(void))dlsym(library, names[i][1]))();
        dlclose(library);
    }
}

APART void steady_user(void) {
    for (int i = 0; i < 10 * ROUNDS; i++) {
        void *block = malloc(40);
        __asm__ volatile("" : : "r"(block) : "memory");
        free(block);
    }
}

APART void copier(void) {
    static char from[2000], to[2000];
    __asm__ volatile("" : : "r"(from), "r"(to) : "memory");
    for (int i = 0; i < 10 * ROUNDS; i++) {
        size_t size = 300 + (size_t)extra % 1700;
        __asm__("" : "+r"(size)); /* or the compiler would copy by itself */
        memcpy(to, from, size);
        __asm__ volatile("" : : : "memory");
    }
}

APART void growing_user(void) {
    for (long i = 0; i < 10 * ROUNDS + extra; i++) {
        void *block = malloc(40);
        __asm__ volatile("" : : "r"(block) : "memory");
        free(block);
    }
}

APART void mallocs(void) {
    steady_user();
    growing_user();
    RETURNS_HERE();
}

/* Each of 16,384 lines is read once. */
APART long strider(void) {
    static volatile char lines[16384][64];
    long sum = 0;
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) sum += lines[i][0];
    return sum;
}

APART long sitter(void) {
    static volatile char line[64];
    long sum = 0;
    for (size_t i = 0; i < 100; i++) sum += line[0];
    return sum;
}

APART void misses(void) {
    for (int i = 0; i < 10; i++) {
        strider();
        for (int j = 0; j < ROUNDS; j++) sitter();
    }
    RETURNS_HERE();
}

int main(int argc, char **argv) {
#define MODE(function)                                                                             \
    { #function, function }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(calls),   MODE(recursion), MODE(longjmps), MODE(signals),   MODE(threads),
                 MODE(forks),   MODE(killed),    MODE(leaves),   MODE(generated), MODE(plugins),
                 MODE(mallocs), MODE(copier),    MODE(misses),   MODE(window),    MODE(depths)};
    extra = argc > 2 ? atol(argv[2]) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) != 0) continue;
        modes[i].run();
        return 0;
    }
    fputs("usage: call_shapes MODE [EXTRA]\n", stderr);
    return 2;
}
