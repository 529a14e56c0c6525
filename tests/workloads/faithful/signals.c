/* Handlers, their frames and their masks. */
#include <execinfo.h>
#include <fenv.h>
#include <poll.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "faithful.h"

static volatile sig_atomic_t ticks;

static void tick(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info, (void)context;
    ticks++;
}

static uint64_t current_mask(void) {
    uint64_t mask;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &mask, sizeof mask);
    return mask;
}

/* Once the timer is off, no tick can still be on its way. */
static void late_signal(void) {
    for (int round = 0; round < 100; round++) {
        handle(SIGALRM, tick, 0);
        set_timer(100);
        for (volatile int i = 0; i < 20000; i++) {
        }
        set_timer(0);
        signal(SIGALRM, SIG_DFL);
        for (volatile int i = 0; i < 20000; i++) {
        }
    }
    puts("alive");
}

static void highest_signal(void) {
    handle(SIGRTMAX, tick, 0);
    printf("%d ", raise(SIGRTMAX));
    printf("%d\n", ticks);
}

static sigjmp_buf recovery;
static volatile greg_t fault_ip, fault_sp;
extern char faulting_push[];

static void on_fault(int signal, siginfo_t *info, void *context) {
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)signal, (void)info;
    fault_ip = registers[REG_RIP];
    fault_sp = registers[REG_RSP];
    siglongjmp(recovery, 1);
}

static char *use_signal_stack(int flags) {
    stack_t stack = {.ss_sp = map(1 << 17, READ_WRITE), .ss_size = 1 << 17, .ss_flags = flags};
    need(sigaltstack(&stack, NULL) == 0);
    return stack.ss_sp;
}

static void fault_context(void) {
    char *guard = map(PAGE, PROT_NONE);
    use_signal_stack(0);
    handle(SIGSEGV, on_fault, SA_ONSTACK);
    if (!sigsetjmp(recovery, 1))
        __asm__ volatile("mov %0, %%rsp\nfaulting_push: push %%rax" : : "r"(guard + 64));
    printf("ip %+lld, sp %+lld\n", fault_ip - (greg_t)faulting_push,
           fault_sp - (greg_t)(guard + 64));
}

__attribute__((noinline)) static long descend(long depth) {
    volatile long kept = depth;
    return depth ? descend(depth - 1) + kept : 0;
}

static void stack_overflow(void) {
    use_signal_stack(0);
    handle(SIGSEGV, on_fault, SA_ONSTACK);
    puts(sigsetjmp(recovery, 1) ? "caught" : descend(1L << 40) ? "ended" : "ended at 0");
}

static char *signal_stack;

static void describe_frame(int signal, siginfo_t *info, void *argument) {
    const ucontext_t *context = argument;
    stack_t now;
    sigaltstack(NULL, &now);
    printf("%d %d: frame at %ld, state at %ld, flags %lx, stack %x then %x, busy %d, rounding %d\n",
           signal, info->si_code, (char *)context - signal_stack,
           (char *)context->uc_mcontext.fpregs - signal_stack, context->uc_flags,
           context->uc_stack.ss_flags, now.ss_flags, sigaltstack(&context->uc_stack, NULL),
           fegetround());
}

/* The frame lies where the kernel puts it, and the handler starts with fresh floating point. */
static void frame_layout(void) {
    handle(SIGUSR1, describe_frame, SA_ONSTACK);
    fesetround(FE_UPWARD);
    signal_stack = use_signal_stack(0);
    raise(SIGUSR1);
    signal_stack = use_signal_stack(INT32_MIN); /* SS_AUTODISARM */
    raise(SIGUSR1);
    printf("rounding %d\n", fegetround());
}

static void print_mask(int signal, siginfo_t *info, void *context) {
    printf("%d(%d) with %lx from %lx; ", signal, info->si_code == SI_QUEUE ? info->si_int : 0,
           current_mask(), ((ucontext_t *)context)->uc_sigmask.__val[0]);
}

static void block_all(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
}

static void queued_signals(void) {
    sigset_t none;
    sigemptyset(&none);
    handle(SIGUSR1, print_mask, SA_NODEFER);
    handle(SIGSEGV, print_mask, 0);
    handle(SIGRTMIN, print_mask, 0);
    block_all();
    for (int i = 1; i <= 3; i++) sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = i});
    raise(SIGUSR1);
    raise(SIGSEGV);
    sigprocmask(SIG_SETMASK, &none, NULL);
    puts("");
}

static void waits_with_mask(void) {
    sigset_t some;
    sigemptyset(&some);
    sigaddset(&some, SIGHUP);
    handle(SIGUSR1, print_mask, 0);
    block_all();
    for (int way = 0; way < 4; way++) {
        raise(SIGUSR1);
        if (way == 0) sigsuspend(&some);
        if (way == 1) ppoll(NULL, 0, NULL, &some);
        if (way == 2) pselect(0, NULL, NULL, NULL, NULL, &some);
        if (way == 3) epoll_pwait(epoll_create(1), &(struct epoll_event){0}, 1, -1, &some);
        printf("%d %lx\n", errno, current_mask());
    }
}

static void print_action(int signal) {
    struct sigaction action;
    sigaction(signal, NULL, &action);
    printf("%d %x %lx; ", action.sa_sigaction == tick, action.sa_flags, action.sa_mask.__val[0]);
}

static void actions_read_back(void) {
    struct sigaction action = {.sa_sigaction = tick, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaddset(&action.sa_mask, SIGKILL);
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    print_action(SIGUSR1);
    raise(SIGUSR1);
    print_action(SIGUSR1);
    printf("%d\n", ticks);
}

static int ends[2];

static void feed_pipe(int signal, siginfo_t *info, void *context) {
    tick(signal, info, context);
    if (ticks == 3) need(write(ends[1], "x", 1) == 1);
}

static void restarted_call(void) {
    char byte;
    need(pipe(ends) == 0);
    handle(SIGALRM, feed_pipe, SA_RESTART);
    set_timer(5000);
    printf("%zd ", read(ends[0], &byte, 1));
    handle(SIGALRM, feed_pipe, 0);
    ssize_t result = read(ends[0], &byte, 1);
    set_timer(0);
    printf("%zd %d\n", result, errno);
}

static volatile int short_traces;

static void trace_back(int signal, siginfo_t *info, void *context) {
    void *frames[32];
    tick(signal, info, context);
    short_traces += backtrace(frames, 32) < 5;
}

/* As a profiler does it. */
static void unwinding_handler(void) {
    void *frame;
    backtrace(&frame, 1);
    uint64_t expected = churn(10000), wrong = 0;
    handle(SIGALRM, trace_back, SA_RESTART);
    set_timer(1000);
    while (ticks < 100) wrong += churn(10000) != expected;
    set_timer(0);
    printf("%lu wrong, %d short traces\n", wrong, short_traces);
}

static void blocked_trap(void) {
    handle(SIGTRAP, tick, 0);
    __asm__ volatile("int3");
    block_all();
    printf("%f %lx %d ", strtod("1e3", NULL), current_mask(), ticks);
    print_action(SIGTRAP);
    puts("");
}

/* The timer's signal often comes just before the fault, which must not spend the handler. */
static void one_shot_handler(void) {
    char *guard = map(PAGE, PROT_NONE);
    handle(SIGALRM, tick, 0);
    set_timer(200);
    while (ticks < 300) {
        handle(SIGSEGV, on_fault, SA_RESETHAND);
        if (!sigsetjmp(recovery, 1))
            __asm__ volatile(".rept 200; sqrtsd %%xmm0, %%xmm0; .endr; movb $1, (%0)"
                             :
                             : "r"(guard)
                             : "xmm0");
    }
    set_timer(0);
    puts("alive");
}

static void edit_stack(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    ((ucontext_t *)context)->uc_stack.ss_size /= 2;
}

/* Whether rt_sigreturn heeds the edit depends on the stack, the flags and the kernel's version. */
static void edited_stack(void) {
    for (int way = 0; way < 4; way++) {
        stack_t now;
        use_signal_stack(way & 1 ? INT32_MIN : 0);
        handle(SIGUSR1, edit_stack, way & 2 ? SA_ONSTACK : 0);
        raise(SIGUSR1);
        sigaltstack(NULL, &now);
        printf("%zu %x %lx\n", now.ss_size, now.ss_flags, current_mask());
    }
}

const struct probe signal_probes[] = {
    {"late-signal", late_signal},         {"highest-signal", highest_signal},
    {"fault-context", fault_context},     {"stack-overflow", stack_overflow},
    {"frame-layout", frame_layout},       {"queued-signals", queued_signals},
    {"waits-with-mask", waits_with_mask}, {"actions-read-back", actions_read_back},
    {"restarted-call", restarted_call},   {"unwinding-handler", unwinding_handler},
    {"blocked-trap", blocked_trap},       {"one-shot-handler", one_shot_handler},
    {"edited-stack", edited_stack},       {0},
};

/* ---- Each of these is fatal ---- */

static void no_room_for_frame(void) {
    handle(SIGSEGV, tick, 0);
    descend(1L << 40);
}

static void blocked_fault(void) {
    handle(SIGSEGV, tick, 0);
    block_all();
    *(volatile char *)map(PAGE, PROT_NONE) = 1;
}

static void wild_call(void) {
    call((void *)0x4141414141414141);
}

static void division(void) {
    printf("%d\n", getpid() / ticks);
}

const struct probe crash_probes[] = {
    {"no-room-for-frame", no_room_for_frame},
    {"blocked-fault", blocked_fault},
    {"wild-call", wild_call},
    {"division", division},
    {"abort", abort},
    {0},
};
