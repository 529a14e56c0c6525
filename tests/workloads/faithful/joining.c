/* Processes for papitree to join and leave, between "ready" and "go". */
#include <asm/prctl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "faithful.h"

static volatile bool finished;

static void wait_in_handler(int signal, siginfo_t *info, void *context) {
    stack_t stack;
    sigset_t mask;
    (void)info, (void)context;
    while (!finished) usleep(1000);
    sigaltstack(NULL, &stack);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("signal %d: stack flags %x, mask %lx\n", signal, stack.ss_flags, mask.__val[0]);
}

static void *stay_in_handler(void *unused) {
    stack_t stack = {.ss_sp = map(1 << 17, READ_WRITE), .ss_size = 1 << 17};
    need(sigaltstack(&stack, NULL) == 0);
    raise(SIGUSR1);
    sigaltstack(NULL, &stack);
    printf("afterwards: size %zu, flags %x\n", stack.ss_size, stack.ss_flags);
    return unused;
}

/* Spins with values in the red zone and in the registers that the simulator borrows, and with the
 * direction flag set. Returns 0 if none has changed. */
long spin_in_red_zone(const volatile bool *until);
__asm__(".text; spin_in_red_zone: mov $16, %ecx\n"
        "1: mov %rcx, -136(%rsp,%rcx,8); loop 1b\n"
        "mov $10, %r10d; mov $11, %r11d; mov $7, %edx; movq %rdx, %xmm5; std\n"
        "2: pause; cmpb $0, (%rdi); je 2b\n"
        "movq %xmm5, %rax; lea -28(%rax,%r10), %rax; add %r11, %rax; mov $16, %ecx\n"
        "3: mov -136(%rsp,%rcx,8), %rdx; xor %rcx, %rdx; or %rdx, %rax; loop 3b\n"
        "pushf; pop %rdx; cld; not %edx; and $0x400, %edx; or %rdx, %rax; ret");

static void *spin(void *unused) {
    need(spin_in_red_zone(&finished) == 0);
    return unused;
}

int patched_before(void);
__asm__(".text; .balign 16; patched_before: mov $1, %eax; ret");

static void *call_patched_code(void *unused) {
    while (!finished) {
        need(patched_before() == 2);
        usleep(1000);
    }
    return unused;
}

static void awkward_threads(void) {
    void *page = (void *)((uintptr_t)patched_before / PAGE * PAGE);
    pthread_t threads[3];
    need(mprotect(page, PAGE, ANY_ACCESS) == 0);
    write_return((void *)patched_before, 2);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    handle(SIGUSR1, wait_in_handler, SA_ONSTACK);
    pthread_create(&threads[0], NULL, stay_in_handler, NULL);
    pthread_create(&threads[1], NULL, spin, NULL);
    pthread_create(&threads[2], NULL, call_patched_code, NULL);
    usleep(20000);
    await_go();
    finished = true;
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
}

static void uses_gs(void) {
    static long block;
    syscall(SYS_arch_prctl, ARCH_SET_GS, &block);
    await_go();
}

static void has_filter(void) {
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
    await_go();
}

static void locks_memory(void) {
    need(mlockall(MCL_FUTURE) == 0);
    await_go();
}

/* Fills 16 MB, and afterwards reads $READS of its lines at random. */
static void reads_at_random(void) {
    enum { SIZE = 16 << 20, LINE = 64 };
    volatile char *bytes = memset(map(SIZE, READ_WRITE), 1, SIZE);
    const char *reads = getenv("READS");
    uint64_t random = 1;
    await_go();
    for (long left = reads ? atol(reads) : 0; left > 0; left--) {
        random = random * 6364136223846793005 + 1;
        (void)bytes[(random >> 33) % (SIZE / LINE) * LINE];
    }
}

/* A parent and a child take 200 turns each at a line that they have shared since before "ready". */
static void takes_turns(void) {
    volatile int *turn =
        mmap(NULL, 2 * sizeof *turn, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    need(turn != MAP_FAILED);
    int side = fork() == 0;
    if (!side) await_go();
    for (int round = 0; round < 200; round++) {
        while (*turn % 2 != side) usleep(100);
        for (int i = 0; i < 1000; i++) turn[1]++;
        ++*turn;
    }
    if (side) _exit(0);
    wait(NULL);
}

static volatile long traps;

static void count_trap(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    traps++;
}

static void *trap_until_finished(void *unused) {
    long made = 0;
    for (; !finished; made++) __asm__ volatile("int3");
    printf("%ld traps lost\n", made - traps);
    return unused;
}

static void keeps_trapping(void) {
    pthread_t thread;
    handle(SIGTRAP, count_trap, 0);
    pthread_create(&thread, NULL, trap_until_finished, NULL);
    await_go();
    finished = true;
    pthread_join(thread, NULL);
}

const struct probe joining_probes[] = {
    {"awkward-threads", awkward_threads},
    {"sleepers-joined", sleepers_joined},
    {"uses-gs", uses_gs},
    {"has-filter", has_filter},
    {"locks-memory", locks_memory},
    {"reads-at-random", reads_at_random},
    {"keeps-trapping", keeps_trapping},
    {"takes-turns", takes_turns},
    {0},
};
