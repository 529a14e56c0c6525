/* Any layout of memory, and stacks that are switched or very deep. */
#include <execinfo.h>
#include <setjmp.h>
#include <ucontext.h>

#include "faithful.h"

static void reservation(void) {
    printf("%d\n", map(1UL << 40, PROT_NONE) != MAP_FAILED);
}

static void long_brk(void) {
    printf("%d\n", sbrk(64 << 20) != (void *)-1);
}

/* As the runtimes of sanitizers, Go and Wine ask for them. */
static void fixed_addresses(void) {
    static const uintptr_t addresses[] = {0x10000, 0x58000000, 0x7fff8000, 0xc000000000,
                                          0x100000000000};
    for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
        void *code = mmap((void *)addresses[i], 1 << 20, ANY_ACCESS,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (code != MAP_FAILED) write_return(code, (int)i);
        printf("%d ", code == MAP_FAILED ? -1 : call(code));
    }
    puts("");
}

static ucontext_t scheduler, coroutines[3];
static uint64_t total;

static void take_turn(int number) {
    for (;;) {
        total = total * 3 + churn(number + 2);
        swapcontext(&coroutines[number], &scheduler);
    }
}

/* The stacks are 64 KB apart, so that their return addresses compete for the simulator's places. */
static void switched_stacks(void) {
    char *stacks = map(3 << 16, READ_WRITE);
    for (int i = 0; i < 3; i++) {
        getcontext(&coroutines[i]);
        coroutines[i].uc_stack = (stack_t){.ss_sp = stacks + (i << 16), .ss_size = 1 << 16};
        makecontext(&coroutines[i], (void (*)(void))take_turn, 1, i);
    }
    for (int i = 0; i < 3000; i++) swapcontext(&scheduler, &coroutines[i % 3]);
    printf("%lx\n", total);
}

static jmp_buf way_out;

__attribute__((noinline)) static long descend(long depth, bool jumps) {
    volatile long kept = depth;
    if (depth == 0 && jumps) longjmp(way_out, 1);
    return depth ? descend(depth - 1, jumps) + kept : 0;
}

static void deep_calls(void) {
    if (!setjmp(way_out)) descend(1000, true);
    void *frames[16];
    printf("%ld, %d frames\n", descend(100000, false), backtrace(frames, 16));
}

const struct probe memory_probes[] = {
    {"reservation", reservation},         {"long-brk", long_brk},
    {"fixed-addresses", fixed_addresses}, {"switched-stacks", switched_stacks},
    {"deep-calls", deep_calls},           {0},
};
