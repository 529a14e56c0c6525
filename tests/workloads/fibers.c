/* Touches fresh pages under call stacks that a log of calls and returns would get wrong.
 *
 *   fibers ucontext|jumps|carved   two fibers take turns: run_NAME, then NAME_step, then touch
 *   fibers longjmp                 after_longjmp touches them itself, having left three frames
 *   fibers large                   a thread calls touch under a frame of 64 KiB
 *   fibers deep                    calls touch after a recursion of 100,000 frames has returned
 *   fibers altstack                a handler on a signal stack calls touch */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define KEEP __attribute__((noinline, used)) static

enum { PAGE_BYTES = 4096, PAGES = 8192, TURNS = 64, STACK_BYTES = 32 << 10 };

static volatile char *pages;

static inline __attribute__((always_inline)) void touch_pages(int count) {
    for (int i = 0; i < count; i++, pages += PAGE_BYTES)
        for (int at = 0; at < PAGE_BYTES; at += 64) pages[at * 37 % PAGE_BYTES] = 1;
}

KEEP void touch(int count) {
    touch_pages(count);
}

static ucontext_t contexts[3]; /* the two fibers', and the scheduler's */
static void *stack_pointers[3];
static int by_jumps;

#ifdef __x86_64__
/* As Boost.Context does, it leaves by a jump and not by a return. */
void jump_to(void **from, void *to);
__asm__(".type jump_to, @function\njump_to: .cfi_startproc\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; .cfi_undefined rip\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %r8; jmp *%r8\n"
        ".cfi_endproc; .size jump_to, . - jump_to");
#else
#define jump_to(from, to) abort()
#endif

KEEP void switch_to(int from, int to) {
    if (by_jumps)
        jump_to(&stack_pointers[from], stack_pointers[to]);
    else
        swapcontext(&contexts[from], &contexts[to]);
}

KEEP void left_step(void) {
    switch_to(0, 2);
    touch(PAGES / 2 / TURNS);
}

KEEP void right_step(void) {
    touch(PAGES / 2 / TURNS);
    switch_to(1, 2);
}

KEEP void run_left(void) {
    for (;;) left_step();
}

KEEP void run_right(void) {
    for (;;) right_step();
}

KEEP void schedule(char *stacks) {
    for (int i = 0; i < 2; i++) {
        void (*run)(void) = i ? run_right : run_left;
        char *stack = stacks + i * STACK_BYTES;
        void **top = memset(stack + STACK_BYTES - 8 * sizeof *top, 0, 8 * sizeof *top);
        top[6] = (void *)run;
        stack_pointers[i] = top;
        if (by_jumps) continue;
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
        makecontext(&contexts[i], run, 0);
    }
    for (int turn = 0; turn < 2 * TURNS; turn++) switch_to(2, turn % 2);
}

KEEP void carved(void) {
    _Alignas(16) char stacks[2 * STACK_BYTES];
    schedule(stacks);
}

static jmp_buf place;

KEEP int descend(int depth, int leaves) {
    if (depth == 0 && leaves) _longjmp(place, 1);
    return depth ? descend(depth - 1, leaves) + 1 : 0;
}

KEEP void after_longjmp(void) {
    if (!_setjmp(place)) descend(2, 1);
    touch_pages(PAGES);
}

KEEP void *large_frame(void *unused) {
    volatile char buffer[64 << 10];
    buffer[0] = 0;
    touch(PAGES + buffer[0]);
    return unused;
}

KEEP void after_recursion(void) {
    descend(100000, 0);
    touch(PAGES);
}

KEEP void handler(int number) {
    touch(PAGES - number);
}

KEEP void on_signal_stack(void) {
    sigaltstack(&(stack_t){.ss_sp = malloc(2 * STACK_BYTES), .ss_size = 2 * STACK_BYTES}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    size_t size = (size_t)PAGES * PAGE_BYTES;
    pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise((void *)pages, size, MADV_NOHUGEPAGE);
    by_jumps = strcmp(mode, "jumps") == 0;
    pthread_t thread;
    if (by_jumps || strcmp(mode, "ucontext") == 0) schedule(malloc(2 * STACK_BYTES));
    if (strcmp(mode, "carved") == 0) carved();
    if (strcmp(mode, "longjmp") == 0) after_longjmp();
    if (strcmp(mode, "deep") == 0) after_recursion();
    if (strcmp(mode, "altstack") == 0) on_signal_stack();
    if (strcmp(mode, "large") == 0 && pthread_create(&thread, NULL, large_frame, NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
