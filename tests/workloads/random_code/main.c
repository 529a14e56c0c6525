/* Runs random instruction sequences, and prints a hash of all that each has done: registers, flags,
 * vector registers and memory. The right output is that of a native run.
 *
 * Usage: random_code plain|faults|signals low|high|writable FIRST_SEED COUNT
 *   faults    A third of the accesses fault, and there are traps. Each handler's context is hashed.
 *   signals   A timer interrupts the sequence, and each context must be one that single-stepping
 *             has seen. A forked child does the stepping.
 *   low, high The code is a read-only mapping of a file, below 2 GB or far above.
 *   writable  The code is in anonymous memory, as from a JIT compiler. */
#include <asm/prctl.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "generate.h"

enum { ARITHMETIC_FLAGS = 0x8d5, DIRECTION_FLAG = 0x400, TRAP_FLAG = 0x100 };
enum { SEEN_SIZE = 1 << 19, LEAST_LANDINGS = 40, TIMER_US = 400 };

struct machine {
    uint64_t registers[16], flags, entry, host_sp, host_fs, fs;
    _Alignas(16) uint8_t vectors[16][16];
};

/* run_machine loads this, jumps to its entry, and fills it again at leave_machine. */
struct machine machine;
void run_machine(void), leave_machine(void);
__asm__(".text\n"
        ".macro registers op\n"
        "  .set at, 0\n"
        "  .irp r, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "    .ifnc \\r, rsp\n \\op mov, %\\r, at\n .endif\n .set at, at + 8\n"
        "  .endr\n"
        "  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    \\op movdqa, %xmm\\n, 176 + 16 * \\n\n"
        "  .endr\n"
        ".endm\n"
        ".macro load move, r, at:vararg\n \\move machine + \\at(%rip), \\r\n.endm\n"
        ".macro store move, r, at:vararg\n \\move \\r, machine + \\at(%rip)\n.endm\n"
        ".globl run_machine, leave_machine\n"
        "run_machine:\n"
        "  .irp r, rbx, rbp, r12, r13, r14, r15\n push %\\r\n .endr\n"
        "  mov %rsp, machine + 144(%rip)\n"
        "  mov $158, %eax; mov $0x1002, %edi; mov machine + 160(%rip), %rsi; syscall\n"
        "  registers load\n"
        "  push machine + 128(%rip); popf\n"
        "  mov machine + 32(%rip), %rsp\n"
        "  jmp *machine + 136(%rip)\n"
        "leave_machine:\n"
        "  mov %rsp, machine + 32(%rip)\n"
        "  mov machine + 144(%rip), %rsp\n"
        "  pushf; pop machine + 128(%rip); push $2; popf\n"
        "  registers store\n"
        "  mov $158, %eax; mov $0x1002, %edi; mov machine + 152(%rip), %rsi; syscall\n"
        "  .irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n"
        "  ret\n");

static struct sequence sequence;
static uint8_t *arena;
static uint64_t context_hash;
static uint64_t *seen; /* shared with the child that steps */
static volatile long landings, strays;

/* The handlers run with a made-up FS, so they call nothing and have no stack protector. */
#define BARE __attribute__((no_stack_protector))

BARE static uint64_t hash(uint64_t value, const void *bytes, size_t size) {
    for (const uint64_t *word = bytes; size; size -= sizeof *word) {
        value = (value ^ *word++) * 0x9e3779b97f4a7c15;
        value ^= value >> 29;
    }
    return value;
}

BARE static uint64_t hash_context(const ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t flags = registers[REG_EFL] & (ARITHMETIC_FLAGS | DIRECTION_FLAG);
    uint64_t value = hash(flags, registers, (REG_RIP + 1) * sizeof *registers);
    return hash(value, context->uc_mcontext.fpregs->_xmm, 256) | 1;
}

BARE static void on_fault(int signal, siginfo_t *info, void *argument) {
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    uint64_t facts[] = {signal, (uint64_t)info->si_code, (uintptr_t)info->si_addr,
                        registers[REG_TRAPNO], hash_context(context)};
    context_hash = hash(context_hash, facts, sizeof facts);
    uint64_t offset = registers[REG_RIP] - (uintptr_t)arena;
    if (signal == SIGTRAP) return;
    if (offset >= CODE_SIZE || !sequence.length_at[offset]) __builtin_trap();
    registers[REG_RIP] += sequence.length_at[offset];
}

BARE static uint64_t *place_in_seen(const ucontext_t *context, uint64_t *value) {
    if ((uint64_t)context->uc_mcontext.gregs[REG_RIP] - (uintptr_t)arena >= CODE_SIZE) return NULL;
    *value = hash_context(context);
    size_t place = *value / 2 % SEEN_SIZE;
    while (seen[place] && seen[place] != *value) place = (place + 1) % SEEN_SIZE;
    return &seen[place];
}

BARE static void on_step(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    uint64_t value, *place = place_in_seen(context, &value);
    if (place) *place = value;
}

BARE static void on_timer(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)info;
    uint64_t value, *place = place_in_seen(context, &value);
    landings += place != NULL;
    strays += place && !*place;
}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *)) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(signal, &action, NULL);
}

static void map(void *start, size_t size, int protection, int fd) {
    int flags = MAP_PRIVATE | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0);
    if (mmap(start, size, protection, flags, fd, 0) == MAP_FAILED) abort();
}

static void load_code(bool writable) {
    if (writable) {
        memcpy(arena, sequence.code, CODE_SIZE);
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "code-%d", getpid());
    unlink(name);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    if (write(fd, sequence.code, CODE_SIZE) != CODE_SIZE || close(fd) != 0) abort();
    fd = open(name, O_RDONLY);
    map(arena, CODE_SIZE, PROT_READ | PROT_EXEC, fd);
    close(fd);
}

static void fill(void *bytes, size_t size, uint64_t *random) {
    for (uint64_t *word = bytes; size; size -= sizeof *word) *word++ = next_random(random);
}

static uint64_t run(const struct recipe *recipe, uint64_t extra_flags) {
    uint64_t random = ~recipe->seed, *own_exit = (uint64_t *)(arena + OWN_EXIT);
    fill(machine.registers, sizeof machine.registers, &random);
    fill(machine.vectors, sizeof machine.vectors, &random);
    fill(arena + DATA_AT, DATA_SIZE, &random);
    memset(arena + OWN_AT, 0, GUARD_AT - OWN_AT);
    machine.registers[4] = (uintptr_t)arena + GUARD_AT - 512;
    machine.flags = (next_random(&random) & ARITHMETIC_FLAGS) | extra_flags;
    machine.entry = (uintptr_t)arena;
    machine.fs = recipe->fs_base;
    context_hash = 0;
    *own_exit = (uintptr_t)leave_machine;
    run_machine();
    *own_exit = 0;
    uint64_t value = hash(context_hash, machine.registers, sizeof machine.registers + 8);
    value = hash(value, machine.vectors, sizeof machine.vectors);
    return hash(value, arena + DATA_AT, GUARD_AT - DATA_AT);
}

/* Each run must end as the first did, wherever its signals have landed. */
static void interrupt(const struct recipe *recipe, uint64_t expected) {
    memset(seen, 0, SEEN_SIZE * sizeof *seen);
    if (fork() == 0) {
        handle(SIGTRAP, on_step);
        run(recipe, TRAP_FLAG);
        _exit(0);
    }
    wait(NULL);
    long wrong = landings = strays = 0;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TIMER_US}, {0, TIMER_US}}, NULL);
    while (landings < LEAST_LANDINGS) wrong += run(recipe, 0) != expected;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf(", %ld wrong results, %ld impossible contexts", wrong, strays);
}

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    bool writable = strcmp(argv[2], "writable") == 0;
    struct recipe recipe = {
        .arena = strcmp(argv[2], "low") == 0 ? 0x30000000 : 0x300000000000,
        .fs_base = 0x1234560,
        .faults = strcmp(argv[1], "faults") == 0,
        .steppable = strcmp(argv[1], "signals") == 0,
    };
    arena = (uint8_t *)recipe.arena;
    map(arena, ARENA_SIZE, PROT_NONE, -1);
    map(arena, CODE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, -1);
    map(arena + DATA_AT, GUARD_AT - DATA_AT, PROT_READ | PROT_WRITE, -1);
    seen = mmap(NULL, SEEN_SIZE * sizeof *seen, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
                -1, 0);
    static char signal_stack[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    syscall(SYS_arch_prctl, ARCH_GET_FS, &machine.host_fs);
    handle(SIGALRM, on_timer);
    for (int signal = SIGILL; recipe.faults && signal <= SIGSEGV; signal++)
        handle(signal, on_fault);

    uint64_t first = strtoull(argv[3], NULL, 10), count = strtoull(argv[4], NULL, 10);
    for (recipe.seed = first; recipe.seed < first + count; recipe.seed++) {
        generate(&sequence, &recipe);
        load_code(writable);
        /* The second run takes the branches that the first had translated and linked. */
        uint64_t result = run(&recipe, 0), again = run(&recipe, 0);
        printf("seed %lu: %016lx %016lx", recipe.seed, result, again);
        if (recipe.steppable) interrupt(&recipe, result);
        puts("");
        fflush(stdout);
    }
    return 0;
}
