/* A library for LD_PRELOAD that disturbs a program in ways which change nothing natively. A timer
 * sends it SIGURG at random moments. The handler checks that its context is the program's, and at
 * one of the ticks does something that takes a process out of the simulator.
 *
 *   DISTURB="SEED WAY MEAN_TICK_US MEAN_TICKS_BEFORE_WAY_OUT ALLOWED_START ALLOWED_END"
 *
 * WAY is a name from `ways`. The last two are the offsets in the runtime of jump_to_call_site, the
 * one place of ours where docs/simulator.md lets a handler find a thread. */
#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct range {
    uintptr_t start, end;
};

static struct range runtime, cache, allowed;
static unsigned seed, mean_tick_us;
static long ticks_to_go;
static timer_t timer;
static void (*way_out)(void);

static void stay(void) {}

static void ask_for_gs(void) {
    syscall(SYS_arch_prctl, ARCH_GET_GS, &(unsigned long){0});
}

/* The filter kills for a call that every leaving thread makes. */
static void install_filter(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_arch_prctl, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCH_SET_GS, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
            &(struct sock_fprog){sizeof rules / sizeof *rules, rules});
}

static void lock_nothing(void) {
    mlockall(0);
}

static void lower_limit(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_DATA, &limit);
    setrlimit(RLIMIT_DATA, &(struct rlimit){3UL << 30, limit.rlim_max});
    setrlimit(RLIMIT_DATA, &limit);
}

static void open_own_memory(void) {
    syscall(SYS_close, syscall(SYS_open, "/proc/self/mem", O_RDWR | O_CLOEXEC));
}

static void return_far(void) {
    __asm__ volatile("add $-128, %%rsp; mov %%cs, %%eax; push %%rax; lea 1f(%%rip), %%rax\n"
                     "push %%rax; lretq; 1: sub $-128, %%rsp" ::
                         : "rax", "cc");
}

static void ask_for_shadow_stack(void) {
    enum { ENABLE_SHADOW_STACK = 0x5001, NO_SUCH_FEATURES = 0x300 };
    syscall(SYS_arch_prctl, ENABLE_SHADOW_STACK, NO_SUCH_FEATURES);
}

static void register_sequences(void) {
    syscall(SYS_rseq, 1, 0, 0, 0);
}

/* Natively the range is empty. */
static void protect_simulator(void) {
    mprotect((void *)runtime.start, runtime.end - runtime.start, PROT_READ | PROT_EXEC);
}

static int end_at_once(void *unused) {
    return unused != NULL;
}

/* The thread must take none of the program's signals. The mask comes back as the handler returns.
 */
static void start_untraced_thread(void) {
    static char stack[1 << 16] __attribute__((aligned(16)));
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    clone(end_at_once, stack + sizeof stack,
          CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_FS | CLONE_FILES | CLONE_UNTRACED, NULL);
}

static const struct {
    const char *name;
    void (*take)(void);
} ways[] = {
    {"none", stay},
    {"gs", ask_for_gs},
    {"seccomp", install_filter},
    {"mlockall", lock_nothing},
    {"limit", lower_limit},
    {"proc-mem", open_own_memory},
    {"far-return", return_far},
    {"shadow-stack", ask_for_shadow_stack},
    {"rseq", register_sequences},
    {"overlap", protect_simulator},
    {"untraced", start_untraced_thread},
};

/* A handler calls this, so it uses neither stdio nor a cancellation point, which would end a
 * cancelled thread somewhere else. Each line starts with START-END. */
static struct range find_mapping(const char *name) {
    static char maps[1 << 20];
    struct range found = {0, 0};
    size_t size = 0;
    long fd = syscall(SYS_open, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (long got; (got = syscall(SYS_read, fd, maps + size, sizeof maps - 1 - size)) > 0;)
        size += got;
    syscall(SYS_close, fd);
    maps[size] = '\0';
    char *line = strstr(maps, name);
    if (!line) return found;
    while (line > maps && line[-1] != '\n') line--;
    found.start = strtoul(line, &line, 16);
    found.end = strtoul(line + 1, NULL, 16);
    return found;
}

static int holds(struct range range, uintptr_t address) {
    return address >= range.start && address < range.end;
}

static void find_simulator(void) {
    runtime = find_mapping("papitree-runtime");
    cache = find_mapping("papitree-code");
}

static int is_in_simulator(uintptr_t rip) {
    return (holds(runtime, rip) && !holds(allowed, rip - runtime.start)) || holds(cache, rip);
}

/* The simulator may have come or gone since the last look. */
static void check_context(const ucontext_t *context) {
    static const char message[] = "disturb: a handler found its thread in the simulator\n";
    uintptr_t rip = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    if (is_in_simulator(rip) || rand_r(&seed) % 16 == 0) find_simulator();
    if (is_in_simulator(rip)) syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
}

static void arm_timer(void) {
    long ns = 1000L * (1 + rand_r(&seed) % (2 * mean_tick_us));
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = ns}, NULL);
}

static void tick(int signal, siginfo_t *info, void *context) {
    /* A handler inherits the alignment check flag, under which libc would get SIGBUS. */
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~(1ULL << 18));
    int saved_errno = errno;
    (void)signal, (void)info;
    check_context(context);
    if (__atomic_fetch_sub(&ticks_to_go, 1, __ATOMIC_RELAXED) == 0) way_out();
    arm_timer();
    errno = saved_errno;
}

__attribute__((constructor)) static void start(void) {
    const char *settings = getenv("DISTURB");
    char way[32];
    unsigned mean_ticks;
    if (!settings || sscanf(settings, "%u %31s %u %u %lx %lx", &seed, way, &mean_tick_us,
                            &mean_ticks, &allowed.start, &allowed.end) != 6)
        abort();
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(way, ways[i].name) == 0) way_out = ways[i].take;
    if (!way_out) abort();
    for (const char *name = program_invocation_short_name; *name; name++) seed = seed * 31 + *name;
    ticks_to_go = rand_r(&seed) % (2 * mean_ticks);
    find_simulator();
    sigaction(SIGURG,
              &(struct sigaction){.sa_sigaction = tick, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG}, &timer);
    arm_timer();
}
