/* Programs that a simulator could get wrong. Usage: sim_cases NAME [N [M]] */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { RW = PROT_READ | PROT_WRITE, RX = PROT_READ | PROT_EXEC, PAGE = 65536 };

static long N, M;

static void *map(uintptr_t address, size_t size, int protection, int sharing, int fd) {
    void *memory = mmap((void *)address, size, protection, sharing, fd, 0);
    if (memory == MAP_FAILED) abort();
    return memory;
}

static void *map_private(size_t size, int protection) {
    return map(0, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

/* M times, writes to each line of N KiB. */
static void *sweep_over(void *memory) {
    for (long left = M, size = N * 1024; left > 0; left--)
        for (long at = 0; at < size; at += 64) ((volatile char *)memory)[at] = 1;
    return NULL;
}

static void sweep(void) {
    sweep_over(map_private(N * 1024, RW));
}

static void sweep_high(void) {
    sweep_over(map(1ULL << 38, N * 1024, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1));
}

static void sweep_in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, sweep_over, map_private(N * 1024, RW));
    pthread_join(thread, NULL);
}

static void sweep_then_exec(void) {
    sweep();
    execlp("true", "true", NULL);
}

static void sweep_then_die(void) {
    sweep();
    raise(SIGKILL);
}

static void sweep_then_fork(void) {
    void *memory = map_private(N * 1024, RW);
    sweep_over(memory);
    if (fork() == 0) sweep_over(memory), _exit(0);
    wait(NULL);
}

/* Reads N KiB of input over memory whose end it had touched first. A child then reads the last M.
 */
static void read_then_sweep_end(void) {
    char *memory = map_private(N * 1024, RW);
    for (long at = N * 1024; at > 0; at -= 64) ((volatile char *)memory)[at - 1] = 1;
    if (read(STDIN_FILENO, memory, N * 1024) != N * 1024) abort();
    if (fork() == 0) {
        for (long at = (N - M) * 1024; at < N * 1024; at += 64) (void)((volatile char *)memory)[at];
        _exit(0);
    }
    wait(NULL);
}

/* Makes no access and no system call. */
static void spin(void) {
    for (;;) __asm__ volatile("");
}

static void signal_after_computing(int signal) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal};
    if (timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 300000000}, NULL) != 0)
        abort();
}

static void spin_until_killed(void) {
    signal_after_computing(SIGKILL);
    spin();
}

/* Loops in the Nth way, until a handler exits with the signal's number. */
static void loop_until_handled(void) {
    static volatile long counter;
    signal(SIGUSR1, _exit);
    signal_after_computing(SIGUSR1);
    if (N == 0) spin();
#ifdef __x86_64__
    if (N == 1)
        __asm__ volatile("lea 1f(%%rip), %%rax; jmp 2f; 1: jmp *%%rax; 2: jz 1b; jmp 1b" ::: "rax");
    if (N == 2) __asm__ volatile("xor %%ecx, %%ecx; 1: rep movsb; jmp 1b" ::: "rcx");
#endif
    for (;;) counter++;
}

/* Writes a function that returns `value` at `writable`, and calls it at `executable`. */
static void generate_and_call(void *writable, void *executable, uint8_t value) {
#ifdef __x86_64__
    const uint8_t code[] = {0xb8, value, 0, 0, 0, 0xc3};
#else
    const uint32_t code[] = {0x52800000 | value << 5, 0xd65f03c0};
#endif
    memcpy(writable, code, sizeof code);
    __builtin___clear_cache(executable, (char *)executable + sizeof code);
    printf("%d ", ((int (*)(void))executable)());
}

__attribute__((noinline, aligned(PAGE), section(".text.patched"))) static int patched(void) {
    int value = 100;
    __asm__ volatile("nop; nop; nop" : "+r"(value));
    return value;
}

/* Prints 100, and then N, N + 1 for each of three ways to change code. */
static void rewrite(void) {
    int fd = memfd_create("code", 0);
    if (ftruncate(fd, PAGE) != 0) abort();
    void *anonymous = map_private(PAGE, RW | RX), *own = (void *)patched;
    void *places[][2] = {
        {anonymous, anonymous},
        {map(0, PAGE, RW, MAP_SHARED, fd), map(0, PAGE, RX, MAP_SHARED, fd)},
        {own, own},
    };
    printf("%d ", ((int (*volatile)(void))own)());
    if (mprotect(own, 1, RW | RX) != 0) abort();
    for (int way = 0; way < 3; way++)
        for (int step = 0; step < 2; step++)
            generate_and_call(places[way][0], places[way][1], N + step);
}

extern const char faulting_store[] __attribute__((visibility("hidden")));

static void unprotect(int signal, siginfo_t *info, void *context) {
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    uintptr_t ip = machine->gregs[REG_RIP];
#else
    uintptr_t ip = machine->pc;
#endif
    if (ip != (uintptr_t)faulting_store || mprotect(info->si_addr, 1, RW) != 0) _exit(signal);
}

/* Takes a fault in the middle of a block, and goes on with a register that soon changes again. */
static void resume(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO},
              NULL);
    static volatile long before;
    volatile long *guarded = map_private(PAGE, PROT_NONE);
    before++;
#ifdef __x86_64__
    __asm__ volatile("mov $7, %%ecx; faulting_store: mov %%rcx, (%0); mov $0, %%ecx" ::"r"(guarded)
                     : "rcx", "memory");
#else
    __asm__ volatile("mov x9, #7; faulting_store: str x9, [%0]; mov x9, #0" ::"r"(guarded)
                     : "x9", "memory");
#endif
    printf("%ld %ld", before, *guarded);
}

#ifdef __x86_64__

/* Each returns the carry of comparing its first two arguments, after what its name says. The page
 * at `later_reader` sets the flags anew, until it is patched not to. */
long carry_after_fault(long, long, void *), carry_after_jumps(long, long), carry_later(long, long);
void probe(void *);
extern char later_reader[];
__asm__(".pushsection .text.flags, \"ax\"\n"
        "carry_after_fault: cmp %rsi, %rdi; mov $0, %eax; mov %rax, (%rdx); setc %al\n"
        "    test %eax, %eax; ret\n"
        "carry_after_jumps: cmp %rsi, %rdi; jne 1f; 1: mov $0, %eax; jp 2f; 2: call 3f; ret\n"
        "    3: adc $0, %eax; ret\n"
        "probe: test %al, (%rdi); jmp 1f; 1: mov %rdi, -8(%rsp); xor %eax, %eax; ret\n"
        "carry_later: xor %eax, %eax; lea 1f(%rip), %rcx; jmp *%rcx\n"
        "    1: cmp %rsi, %rdi; jne later_reader; xor %eax, %eax; ret\n"
        ".balign 4096\n"
        "later_reader: test %eax, %eax; setc %al; ret; .balign 4096\n"
        ".popsection");

static volatile sig_atomic_t faults;

static void count_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    faults++;
    if (mprotect(info->si_addr, 1, RW) != 0) _exit(signal);
}

/* With N, the patch is made before the code first runs. */
static void flags(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = count_fault, .sa_flags = SA_SIGINFO},
              NULL);
    for (long first = 0; first <= 2; first += 2) {
        printf("%ld ", carry_after_fault(first, 1, map_private(PAGE, PROT_NONE)));
        printf("%ld ", carry_after_jumps(first, 1));
    }
    probe(map_private(PAGE, PROT_NONE));
    printf("%d ", faults);
    if (!N) printf("%ld ", carry_later(0, 1));
    if (mprotect(later_reader, 1, RW) != 0) abort();
    memset(later_reader, 0x90, 2); /* nop */
    if (mprotect(later_reader, 1, RX) != 0) abort();
    printf("%ld ", carry_later(0, 1));
}

#endif

/* The kernel refuses this only once it has opened the program. */
static void exec_too_big(void) {
    enum { SIZE = 4 << 20 };
    execl("/bin/sh", "sh", memset(map_private(SIZE + 1, RW), 'x', SIZE), NULL);
    printf("%s", errno == E2BIG ? "E2BIG" : strerror(errno));
}

static void describe(void) {
    char exe[4096] = "", comm[32] = "", cmdline[256] = "";
    if (readlink("/proc/self/exe", exe, sizeof exe - 1) < 0 ||
        read(open("/proc/self/comm", O_RDONLY), comm, sizeof comm - 1) < 0 ||
        read(open("/proc/self/cmdline", O_RDONLY), cmdline, sizeof cmdline - 1) < 0)
        abort();
    printf("%s\n%s\n%s\n%s\n%s", program_invocation_name, (char *)getauxval(AT_EXECFN), exe,
           cmdline, comm);
    for (char **entry = environ; *entry; entry++) puts(*entry);
}

static void describe_again(void) {
    const char *argv[] = {"again", "describe", NULL};
    if (N)
        syscall(SYS_execveat, open("/proc/thread-self", O_PATH), "exe", argv, environ, 0);
    else
        execv("/proc/self/exe", (char **)argv);
}

/* Uses N MiB of stack. */
static void deep(void) {
    volatile char *memory = __builtin_alloca(N << 20);
    for (long at = N << 20; at > 0; at -= 1024) memory[at - 1] = 1;
}

/* Says whether it can still reach the run's translations, before and after it changes user. */
static void change_user(void) {
    for (int round = 0; round < 2; round++) {
        char line[512];
        int found = 0;
        FILE *maps = fopen("/proc/self/maps", "r");
        while (maps && fgets(line, sizeof line, maps)) found |= !!strstr(line, "-translations");
        printf("%d", found);
        if (!maps || fclose(maps) != 0 || setuid(N) != 0) abort();
    }
}

static void unknown_instruction(void) {
#ifdef __x86_64__
    __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* vpxord of zmm0 */
#else
    __asm__ volatile(".inst 0x04a03000"); /* SVE's eor of z0 */
#endif
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"sweep", sweep},
        {"sweep-high", sweep_high},
        {"sweep-in-thread", sweep_in_thread},
        {"sweep-then-exec", sweep_then_exec},
        {"sweep-then-die", sweep_then_die},
        {"sweep-then-fork", sweep_then_fork},
        {"read-then-sweep-end", read_then_sweep_end},
        {"spin", spin},
        {"spin-until-killed", spin_until_killed},
        {"loop-until-handled", loop_until_handled},
#ifdef __x86_64__
        {"flags", flags},
#endif
        {"rewrite", rewrite},
        {"resume", resume},
        {"exec-too-big", exec_too_big},
        {"describe", describe},
        {"describe-again", describe_again},
        {"deep", deep},
        {"change-user", change_user},
        {"unknown-instruction", unknown_instruction},
    };
    N = argc > 2 ? atol(argv[2]) : 0;
    M = argc > 3 ? atol(argv[3]) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) != 0) continue;
        cases[i].run();
        return 0;
    }
    return 2;
}
