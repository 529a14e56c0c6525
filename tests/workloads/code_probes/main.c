/* code_probes NAME [COUNT]: what JIT compilers do that is hard on a translator. Each prints a
 * result that doesn't depend on how it is run. scripts/bench times those that take a count. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    RETURN_SIZE = 6,
    READ_WRITE = PROT_READ | PROT_WRITE,
    READ_RUN = PROT_READ | PROT_EXEC
};

static char *map(size_t size, int protection) {
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* mov eax, value; ret */
static void write_return(char *code, int value) {
    memcpy(code, "\xb8....\xc3", RETURN_SIZE);
    memcpy(code + 1, &value, sizeof value);
}

static int call(const char *code) {
    return ((int (*)(void))code)();
}

/* So many functions of various sizes are called in turn, 20 million times in all. */
static long many_functions(long count) {
    char *code = map(count * 256, READ_WRITE | PROT_EXEC),
         **functions = (char **)map(count * sizeof *functions, READ_WRITE);
    long sum = 0;
    for (long i = 0; i < count; i++, code += 16 + i * i % 13 * 16)
        write_return(functions[i] = code, 1);
    for (long calls = 0; count && calls < 20000000; calls += count)
        for (long i = 0; i < count; i++) sum += call(functions[i]);
    return sum;
}

static void *idle(void *code) {
    call(code);
    pause();
    return NULL;
}

/* A page goes from writable to executable and back, beside so many sleeping threads. */
static long flips(long threads) {
    char *code = map(PAGE, READ_WRITE), *shared = map(PAGE, READ_WRITE | PROT_EXEC);
    long sum = 0;
    write_return(shared, 0);
    while (threads--) pthread_create(&(pthread_t){0}, NULL, idle, shared);
    for (int i = 0; i < 20000; i++) {
        mprotect(code, PAGE, READ_WRITE);
        write_return(code, i % 2);
        mprotect(code, PAGE, READ_RUN);
        sum += call(code);
    }
    return sum;
}

/* So many pages are made executable one by one, from the top down, and then all are run. */
static long pages(long count) {
    char *code = map(count * PAGE, READ_WRITE);
    long sum = 0;
    for (char *page = code + (count - 1) * PAGE; page >= code; page -= PAGE) {
        write_return(page, 1);
        mprotect(page, PAGE, READ_RUN);
    }
    for (int round = 0; round < 100; round++)
        for (long i = 0; i < count; i++) sum += call(code + i * PAGE);
    return sum;
}

/* With protection keys, PROT_EXEC alone can't be read. */
static long execute_only(long unused) {
    char *code = map(PAGE, READ_WRITE | PROT_EXEC);
    write_return(code, 21);
    int first = call(code);
    mprotect(code, PAGE, PROT_EXEC);
    return first + call(code) + unused;
}

/* Code that is never reached lies beyond the file's end once that is cut, and there is no handler
 * for SIGBUS. It happens so many times. */
static long unreached_page(long count) {
    static const char bytes[] = "\x31\xc0\x74\xfb"; /* xor eax, eax; jz to the byte before */
    int fd = memfd_create("code", 0);
    char *file = mmap(NULL, 2 * PAGE, READ_WRITE | PROT_EXEC, MAP_SHARED, fd, 0);
    long runs = 0;
    for (char *code = file + PAGE - 4; runs < count; runs++, code--) {
        if (ftruncate(fd, 2 * PAGE) != 0) break;
        memset(code, 0x90, (size_t)(file + PAGE - code));
        memcpy(code, bytes, 4);
        code[-1] = '\xc3';
        write_return(file + PAGE, 1);
        if (call(code) != 0 || ftruncate(fd, PAGE) != 0 || call(code) != 0) break;
    }
    return runs;
}

static char *volatile expected_rip;
static long wrong_rips;

static void on_trap(int signal, siginfo_t *info, void *context) {
    greg_t *rip = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    wrong_rips += *rip != (greg_t)expected_rip || info->si_addr != expected_rip || signal != SIGILL;
    *rip = (greg_t)expected_rip + 2;
}

/* Functions of two shapes, so that one unit's points would be wrong for the next. */
enum { TRAPPING_FUNCTIONS = 2000, FUNCTION_SIZE = 32, TRAP_AT = 24 };
extern char trapping_functions[];
__asm__(".text; .balign 32; trapping_functions: .rept 1000\n"
        ".cfi_startproc; .rept 8; inc %rax; .endr; ud2; ret; .cfi_endproc; .balign 32\n"
        ".cfi_startproc; .rept 6; mov (%rsp), %rax; .endr; ud2; ret; .cfi_endproc; .balign 32\n"
        ".endr");

/* Faults in the newest unit, while other processes have more added. Takes every fourth function,
 * from the given one on, and returns how many faults had a wrong rip. */
static long faults_in_new_code(long first) {
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, NULL);
    for (long i = first; i < TRAPPING_FUNCTIONS; i += 4) {
        expected_rip = trapping_functions + i * FUNCTION_SIZE + TRAP_AT;
        for (int round = 0; round < 8; round++) call(trapping_functions + i * FUNCTION_SIZE);
    }
    return wrong_rips;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        long (*run)(long);
    } probes[] = {
        {"many-functions", many_functions},
        {"flips", flips},
        {"pages", pages},
        {"execute-only", execute_only},
        {"unreached-page", unreached_page},
        {"faults-in-new-code", faults_in_new_code},
    };
    for (size_t i = 0; argc > 1 && i < sizeof probes / sizeof *probes; i++)
        if (strcmp(argv[1], probes[i].name) == 0)
            return printf("%ld\n", probes[i].run(argc > 2 ? atol(argv[2]) : 0)) < 0;
    return 2;
}
