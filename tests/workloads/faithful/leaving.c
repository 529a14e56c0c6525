/* What makes a process leave the simulator in mid-run. Each has a handler, a signal stack, a busy
 * thread and a sleeping one by then, and checks them all afterwards. */
#include <asm/prctl.h>
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/rseq.h>

#include "faithful.h"

static volatile bool finished;
static volatile int handled;
static int ends[2];
static pthread_t busy, sleeping;
static stack_t signal_stack;

static void count(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    handled +=
        (size_t)((char *)context - (char *)signal_stack.ss_sp) < signal_stack.ss_size ? 1 : 100;
}

static void *keep_busy(void *unused) {
    uint64_t expected = churn(1000);
    while (!finished) need(churn(1000) == expected);
    return unused;
}

static void *sleep_in_read(void *unused) {
    char byte;
    need(read(ends[0], &byte, 1) == 1);
    return unused;
}

static void before(void) {
    signal_stack = (stack_t){.ss_sp = map(1 << 17, READ_WRITE), .ss_size = 1 << 17};
    need(pipe(ends) == 0 && sigaltstack(&signal_stack, NULL) == 0);
    handle(SIGUSR1, count, SA_ONSTACK | SA_RESTART);
    pthread_create(&busy, NULL, keep_busy, NULL);
    pthread_create(&sleeping, NULL, sleep_in_read, NULL);
    usleep(20000);
}

static void after(void) {
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    raise(SIGUSR1);
    pthread_kill(sleeping, SIGUSR1);
    while (handled < 2) usleep(1000);
    finished = true;
    need(write(ends[1], "x", 1) == 1);
    pthread_join(busy, NULL);
    pthread_join(sleeping, NULL);
    printf("; handler %d %x, handled %d\n", action.sa_sigaction == count, action.sa_flags, handled);
}

static void own_gs(void) {
    static long block[] = {5};
    long value;
    before();
    syscall(SYS_arch_prctl, ARCH_SET_GS, block);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(value));
    printf("%ld", value);
    after();
}

static void skip_byte(int signal, siginfo_t *info, void *context) {
    printf("signal %d %d", signal, info->si_code);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]++;
}

static void unknown_instruction(void) {
    before();
    handle(SIGILL, skip_byte, 0);
    __asm__ volatile(".byte 0x06"); /* push es, in 32-bit code */
    after();
}

static volatile int steps;

static void count_step(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    if (++steps == 10) ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~0x100;
}

static void single_steps(void) {
    before();
    handle(SIGTRAP, count_step, 0);
    __asm__ volatile("add $-128, %%rsp; pushf; orl $0x100, (%%rsp); popf; sub $-128, %%rsp" ::
                         : "cc");
    churn(5);
    printf("%d", steps);
    after();
}

static void address_limit(void) {
    before();
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30});
    printf("%d %d", map(600 << 20, READ_WRITE) != MAP_FAILED,
           map(600 << 20, READ_WRITE) != MAP_FAILED);
    after();
}

/* The limit is ample, until the program asks for nearly all of it. */
static void limit_reached(void) {
    before();
    setrlimit(RLIMIT_AS, &(struct rlimit){16UL << 30, 16UL << 30});
    printf("%d", map((16UL << 30) - (500 << 20), PROT_NONE) != MAP_FAILED);
    after();
}

/* It holds for the sleeping thread too, and kills for a call that the simulator makes. */
static void install_filter(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_arch_prctl, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    printf("%ld", syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                          &(struct sock_fprog){sizeof rules / sizeof *rules, rules}));
}

static void seccomp_filter(void) {
    before();
    install_filter();
    after();
}

static long per_cpu[4096];

static void *add_per_cpu(void *unused) {
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    for (int i = 0; i < 5000000; i++) {
        if (!__rseq_size) __atomic_fetch_add(per_cpu, 1, __ATOMIC_RELAXED);
        __asm__ volatile(".pushsection .data; .balign 32\n"
                         "0: .long 0, 0; .quad 1f, 2f - 1f, 3f; .popsection\n"
                         "test %2, %2; jz 2f; jmp 3f; .long 0x53053053\n"
                         "3: lea 0b(%%rip), %%rax; mov %%rax, 8(%0)\n"
                         "1: mov 4(%0), %%eax; mov (%1,%%rax,8), %%rdx; inc %%rdx\n"
                         "mov %%rdx, (%1,%%rax,8); 2:"
                         :
                         : "r"(area), "r"(per_cpu), "r"(__rseq_size)
                         : "rax", "rdx", "memory", "cc");
    }
    return unused;
}

static void restartable_sequences(void) {
    pthread_t threads[6];
    long sum = 0;
    before();
    for (int i = 0; i < 6; i++) pthread_create(&threads[i], NULL, add_per_cpu, NULL);
    for (int i = 0; i < 6; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < sizeof per_cpu / sizeof *per_cpu; i++) sum += per_cpu[i];
    printf("%ld", sum);
    after();
}

int patched_unseen(void);
__asm__(".text; patched_unseen: mov $1, %eax; ret");

static void proc_mem(void) {
    char bytes[6];
    before();
    int first = patched_unseen();
    write_return(bytes, 2);
    ssize_t written =
        pwrite(open("/proc/self/mem", O_RDWR), bytes, sizeof bytes, (off_t)patched_unseen);
    printf("%d %zd %d", first, written, patched_unseen());
    after();
}

/* The start of the simulator's code cache, or of some other memory if there is none. */
static char *find_cache(size_t *size) {
    char line[512], *start = NULL, *end = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (!start && fgets(line, sizeof line, maps))
        if (strstr(line, "papitree-code"))
            need(sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2);
    fclose(maps);
    *size = start ? (size_t)(end - start) : PAGE;
    return start ? start : map(PAGE, PROT_READ);
}

static void unmapped_simulator(void) {
    size_t size;
    before();
    char *start = find_cache(&size);
    printf("%d", munmap(start, size));
    after();
}

static void skip_store(int signal, siginfo_t *info, void *context) {
    (void)info;
    printf("signal %d", signal);
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

/* To the simulator, a fault in its own memory looks like a fault of its own. */
static void store_to_simulator(void) {
    size_t size;
    before();
    handle(SIGSEGV, skip_store, 0);
    __asm__ volatile("mov %%al, (%%rax)" : : "a"(find_cache(&size)) : "memory");
    after();
}

static void *stay_behind(void *unused) {
    return unused;
}

static void untraced_thread(void) {
    static char stack[1 << 16] __attribute__((aligned(16)));
    before();
    int flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_UNTRACED;
    printf("%d", clone((int (*)(void *))(void (*)(void))stay_behind, stack + sizeof stack, flags,
                       NULL) > 0);
    usleep(50000);
    after();
}

static void endless_code(void) {
    char *code = map(4 << 20, ANY_ACCESS);
    long sum = 0;
    before();
    for (int i = 0; i < 30000; i++) {
        write_return(code + 64 * i, i);
        sum += call(code + 64 * i);
    }
    printf("%ld", sum);
    after();
}

static void leave(void) {
    unsigned long gs;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &gs);
}

static void *sleep_for_good(void *unused) {
    pause();
    return unused;
}

static void filter_after_leaving(void) {
    pthread_t thread;
    for (int i = 0; i < 20; i++) pthread_create(&thread, NULL, sleep_for_good, NULL);
    before();
    leave();
    install_filter();
    after();
}

static void say_destroyed(const int *unused) {
    (void)unused;
    printf("destroyed ");
}

/* With -fexceptions, cancellation runs a cleanup only if it can unwind to it. */
static void *sleep_with_cleanup(void *unused) {
    __attribute__((cleanup(say_destroyed))) int guard = 0;
    return sleep_in_read(unused);
}

static void cancelled_after_leaving(void) {
    pthread_t thread;
    before();
    pthread_create(&thread, NULL, sleep_with_cleanup, NULL);
    usleep(20000);
    leave();
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    after();
}

static volatile int stage;
static pthread_t vfork_parent;

static void say_where(int signal, siginfo_t *info, void *context) {
    Dl_info object;
    (void)signal, (void)info;
    printf("in a library: %d",
           dladdr((void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP], &object));
}

static void *leave_during_vfork(void *unused) {
    while (stage < 1) usleep(1000);
    leave();
    pthread_kill(vfork_parent, SIGUSR2);
    stage = 2;
    return unused;
}

static int wait_for_leaving(void *unused) {
    for (stage = 1; stage < 2;) usleep(1000);
    return unused != NULL;
}

static void signal_after_vfork(void) {
    pthread_t thread;
    sigset_t mask;
    before();
    handle(SIGUSR2, say_where, 0);
    vfork_parent = pthread_self();
    pthread_create(&thread, NULL, leave_during_vfork, NULL);
    clone(wait_for_leaving, (char *)map(1 << 16, READ_WRITE) + (1 << 16), CLONE_VM | CLONE_VFORK,
          NULL);
    pthread_join(thread, NULL);
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf(", mask %lx", mask.__val[0]);
    after();
}

/* Compares all that xsave sees, on both sides of a way out. */
static void vectors_survive(void) {
    enum { AREA = 16 << 10, X87_POINTERS_END = 24, VECTOR_COMPONENTS = 0xe7 };
    char *first = map(AREA, READ_WRITE), *second = map(AREA, READ_WRITE);
    unsigned long gs;
    before();
    if (__builtin_cpu_supports("avx512f"))
        __asm__ volatile("vpternlogd $255, %zmm20, %zmm20, %zmm20; kxnorw %k3, %k3, %k3");
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vcmpps $15, %%ymm7, %%ymm7, %%ymm7; mov %2, %%eax; xor %%edx, %%edx\n"
                         "xsave (%0); mov %3, %%eax; syscall; mov %2, %%eax; xsave (%1)"
                         :
                         : "r"(first), "r"(second), "i"(VECTOR_COMPONENTS), "i"(SYS_arch_prctl),
                           "D"(ARCH_GET_GS), "S"(&gs)
                         : "rax", "rcx", "rdx", "r11", "xmm7", "memory");
    memset(first + 512, 0, 8); /* which parts are in use: the CPU may overstate that */
    memset(second + 512, 0, 8);
    printf("%d", memcmp(first + X87_POINTERS_END, second + X87_POINTERS_END, AREA / 2) == 0);
    after();
}

/* What --data knows of these blocks must not count against the limit. */
static void limit_after_blocks(void) {
    before();
    for (int i = 0; i < 4; i++) munmap(map(1 << 30, READ_WRITE), 1 << 29);
    setrlimit(RLIMIT_DATA, &(struct rlimit){2300UL << 20, RLIM_INFINITY});
    printf("%d", map(100 << 20, READ_WRITE) != MAP_FAILED);
    after();
}

/* Tells whether it is free of us once it may go on. */
static void outlives(void) {
    char line[512];
    unsigned long gs;
    int shared = 0;
    before();
    await_go();
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        shared += strstr(line, "papitree-code") || strstr(line, "papitree-exchange");
    fclose(maps);
    syscall(SYS_arch_prctl, ARCH_GET_GS, &gs);
    printf("%d shared, GS %lx", shared, gs);
    after();
}

const struct probe leaving_probes[] = {
    {"own-gs", own_gs},
    {"unknown-instruction", unknown_instruction},
    {"single-steps", single_steps},
    {"address-limit", address_limit},
    {"limit-reached", limit_reached},
    {"seccomp-filter", seccomp_filter},
    {"filter-after-leaving", filter_after_leaving},
    {"restartable-sequences", restartable_sequences},
    {"proc-mem", proc_mem},
    {"unmapped-simulator", unmapped_simulator},
    {"store-to-simulator", store_to_simulator},
    {"untraced-thread", untraced_thread},
    {"endless-code", endless_code},
    {"sleepers-finish", sleepers_finish},
    {"sleepers-get-signals", sleepers_get_signals},
    {"cancelled-after-leaving", cancelled_after_leaving},
    {"signal-after-vfork", signal_after_vfork},
    {"vectors-survive", vectors_survive},
    {"limit-after-blocks", limit_after_blocks},
    {"outlives", outlives},
    {0},
};
