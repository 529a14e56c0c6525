/* crashes MODE: main calls outer, which calls the function that dies in that way. */
#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int for_ever = 1;
static sigjmp_buf recovery;

NOINLINE void writes_null(void) {
    *nowhere = 1; /* line of writes_null */
}

NOINLINE void aborts(void) {
    abort();
}

NOINLINE void reads_past_file(void) {
    volatile char *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    (void)*page;
}

NOINLINE void runs_nonsense(void) {
#if defined(__x86_64__)
    __asm__ volatile("ud2");
#else
    __asm__ volatile(".inst 0");
#endif
}

/* On arm64, dividing by zero is no fault. */
NOINLINE void raises_fpe(void) {
    raise(SIGFPE);
    KEEP_FRAME();
}

NOINLINE void calls_null(void) {
    no_function();
    KEEP_FRAME();
}

NOINLINE void overflows(void) {
    if (for_ever) overflows();
    KEEP_FRAME();
}

NOINLINE void fills(volatile char *from) {
    for (size_t i = 0; i < 256; i++) from[i] = 'A';
    writes_null();
    KEEP_FRAME();
}

NOINLINE void smashes(void) {
    char small[8] = "";
    fills(small);
}

NOINLINE void *crashing_thread(void *unused) {
    writes_null();
    KEEP_FRAME();
    return unused;
}

NOINLINE void starts_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, crashing_thread, NULL) == 0) pthread_join(thread, NULL);
}

static void recover(int number) {
    siglongjmp(recovery, number); // NOLINT(bugprone-signal-handler)
}

NOINLINE void survives(void) {
    signal(SIGSEGV, recover);
    if (sigsetjmp(recovery, 1) == 0) writes_null();
}

NOINLINE void gives_up(int number) {
    (void)number;
    abort();
}

NOINLINE void aborts_in_handler(void) {
    signal(SIGSEGV, gives_up);
    writes_null();
    KEEP_FRAME();
}

NOINLINE void deletes_itself(void) {
    unlink(program_invocation_name);
    writes_null();
    KEEP_FRAME();
}

NOINLINE void outer(void (*inner)(void)) {
    inner();
    KEEP_FRAME();
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"segv", writes_null},
        {"abort", aborts},
        {"bus", reads_past_file},
        {"ill", runs_nonsense},
        {"fpe", raises_fpe},
        {"null-call", calls_null},
        {"overflow", overflows},
        {"smash", smashes},
        {"thread", starts_thread},
        {"survive", survives},
        {"handler", aborts_in_handler},
        {"deleted", deletes_itself},
    };
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    /* Under `ulimit -s unlimited`, an overflow would first take all the machine's memory. */
    setrlimit(RLIMIT_STACK, &(struct rlimit){8 << 20, 8 << 20});
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) != 0) continue;
        outer(modes[i].run);
        return 0;
    }
    fputs("usage: crashes MODE\n", stderr);
    return 2;
}
