/* Code that changes, in each of the ways that it can. */
#include <semaphore.h>
#include <setjmp.h>
#include <sys/shm.h>

#include "code.h"

static void rewritten_code(void) {
    void *code = map(PAGE, ANY_ACCESS);
    int sum = 0;
    for (int i = 1; i <= 100; i++) {
        write_return(code, i);
        sum += call(code) + call(code);
    }
    printf("%d\n", sum);
}

/* A JIT compiler that writes through one mapping of a file and runs another. */
static void aliased_code(void) {
    int fd = memfd_create("code", 0), sum = ftruncate(fd, PAGE);
    void *writable = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, 0);
    void *code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    for (int i = 1; i <= 100; i++) {
        write_return(writable, i);
        sum += call(code);
    }
    printf("%d\n", sum);
}

static void next_instruction(void) {
    static const unsigned char bytes[] = {
        0xfe, 0x05, 1, 0, 0, 0, /* inc byte [rip + 1], which is the next instruction's operand */
        0xb8, 1,    0, 0, 0,    /* mov eax, 1 */
        0xc3,
    };
    void *code = memcpy(map(PAGE, ANY_ACCESS), bytes, sizeof bytes);
    int first = call(code);
    printf("%d %d\n", first, call(code));
}

static void flipped_protection(void) {
    char *code = map(2 * PAGE, READ_WRITE), *across = code + PAGE - 3;
    int sum = 0;
    for (int i = 1; i <= 20; i++) {
        need(mprotect(code, 2 * PAGE, READ_WRITE) == 0);
        write_return(across, i << 20);
        need(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
        need(mprotect(code + PAGE, PAGE, PROT_READ | PROT_EXEC) == 0);
        sum += call(across);
    }
    printf("%d\n", sum);
}

int patched(void);
__asm__(".text; .balign 16; patched: mov $1, %eax; ret");

static void patched_text(void) {
    void *page = (void *)((uintptr_t)patched / PAGE * PAGE);
    int before = patched() + call(patched);
    need(mprotect(page, PAGE, ANY_ACCESS) == 0);
    write_return(patched, 20);
    need(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    printf("%d %d\n", before, patched() + call(patched));
}

static void moved_code(void) {
    void *code = map(PAGE, ANY_ACCESS), *elsewhere = map(PAGE, PROT_NONE);
    write_return(code, 4);
    int first = call(code), segment = shmget(IPC_PRIVATE, PAGE, 0700);
    need(mremap(code, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere) == elsewhere);
    void *shared = shmat(segment, NULL, SHM_EXEC);
    shmctl(segment, IPC_RMID, NULL);
    if (shared != (void *)-1) write_return(shared, 5);
    printf("%d %d %d\n", first, call(elsewhere), shared == (void *)-1 ? -1 : call(shared));
}

static sigjmp_buf recovery;
static char *expected;

static void on_fault(int signal, siginfo_t *info, void *context) {
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("signal %d code %d address %td rip %td; ", signal, info->si_code,
           (char *)info->si_addr - expected, (char *)registers[REG_RIP] - expected);
    siglongjmp(recovery, 1);
}

void try_to_call(char *code) {
    handle(SIGSEGV, on_fault, 0);
    handle(SIGBUS, on_fault, 0);
    expected = code;
    if (!sigsetjmp(recovery, 1)) printf("%d; ", call(code));
}

static void no_longer_code(void) {
    char *code = map(PAGE, ANY_ACCESS);
    write_return(code, 6);
    try_to_call(code);
    mprotect(code, PAGE, READ_WRITE);
    try_to_call(code);
    munmap(code, PAGE);
    try_to_call(code);
    try_to_call(NULL);
    try_to_call(MAP_FAILED);
    if (!sigsetjmp(recovery, 1)) __asm__ volatile("sub $20000, %rsp; push $-1; ret");
    puts("");
}

enum { RET = 0xc3 };

static int take_away(char *page, int how) {
    switch (how) {
    case 0: return munmap(page, PAGE);
    case 1: return mprotect(page, PAGE, READ_WRITE);
    default: return madvise(page, PAGE, ADVICE_GUARD_INSTALL);
    }
}

/* Runs `bytes` from `before` bytes ahead of a page, which is then taken away in each way. */
static void lose_second_page(const unsigned char *bytes, size_t size, size_t before) {
    for (int how = 0; how < 3; how++) {
        char *pages = memset(map(2 * PAGE, ANY_ACCESS), RET, PAGE);
        char *code = memcpy(pages + PAGE - before, bytes, size);
        try_to_call(code);
        printf("%d ", take_away(pages + PAGE, how));
        try_to_call(code);
    }
    puts("");
}

static void code_across_pages(void) {
    static const unsigned char straight[] = {0x90, 0xb8, 7, 0, 0, 0, 0xc3};
    static const unsigned char back[] = {0x31, 0xc0, /* xor eax, eax */
                                         0x74, 0xf3, /* jz to a ret before the start, always */
                                         0xb8, 7,    0, 0, 0, 0xc3};
    lose_second_page(straight, sizeof straight, 1);
    lose_second_page(straight, sizeof straight, 3);
    lose_second_page(back, sizeof back, 4);
}

/* The two bytes after the branch are no instruction until they are patched. */
static void code_filled_in_later(void) {
    static const unsigned char bytes[] = {0x31, 0xc0,                 /* xor eax, eax */
                                          0x38, 0x05, 0x78, 0,  0, 0, /* cmp [rip + 120], al */
                                          0x74, 0xf5, /* jz to the ret before the start */
                                          0x0f, 0x04, 0xc0, RET};
    unsigned char *code = memcpy((char *)map(PAGE, ANY_ACCESS) + 1, bytes, sizeof bytes);
    code[-1] = RET;
    int first = call(code);
    code[11] = 0x95; /* setnz al */
    code[128] = 1;
    printf("%d %d\n", first, call(code));
}

static sem_t turns[2];

static void *call_in_turns(void *code) {
    for (int round = 0; round < 3; round++) {
        sem_wait(&turns[0]);
        try_to_call(code);
        sem_post(&turns[1]);
    }
    return NULL;
}

/* While the other thread sleeps, other code is invalidated first, and then its own. */
static void flips_beside_sleeper(void) {
    char *other = map(PAGE, ANY_ACCESS), *code = (char *)map(64 * PAGE, READ_WRITE) + 32 * PAGE;
    pthread_t thread;
    write_return(other, 1);
    write_return(code, 2);
    sem_init(&turns[0], 0, 0);
    sem_init(&turns[1], 0, 0);
    pthread_create(&thread, NULL, call_in_turns, code);
    for (int round = 0; round < 3; round++) {
        usleep(10000);
        need(mprotect(other, PAGE, ANY_ACCESS) == 0 && call(other) == 1);
        need(mprotect(other, PAGE, READ_WRITE) == 0);
        need(mprotect(code, PAGE, round == 1 ? READ_WRITE : ANY_ACCESS) == 0);
        sem_post(&turns[0]);
        sem_wait(&turns[1]);
    }
    pthread_join(thread, NULL);
    puts("");
}

/* As PyPy does, and Ruby's YJIT in its search for room near its own code. */
static void mapping_hints(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, probed = 0;
    char *hinted = mmap((void *)(1ULL << 60), PAGE, READ_WRITE, flags, -1, 0),
         *top = map(PAGE, PROT_NONE);
    for (char *at = top - (2L << 30); at < top + (2L << 30); at += 64 << 20, probed++) {
        void *got = mmap(at, PAGE, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0);
        if (got != MAP_FAILED) munmap(got, PAGE);
    }
    printf("%d %d\n", hinted != MAP_FAILED, probed);
}

static void numbers_like_rseq_signature(void) {
    static const unsigned char bytes[] = {0xc7, 0x44, 0x24, 0xf8, 0x53,
                                          0x30, 0x05, 0x53, /* mov dword [rsp - 8] */
                                          0x8b, 0x44, 0x24, 0xf8, 0xc3};
    volatile int stored = 0x53053053;
    printf("%x %x\n", stored, call(memcpy(map(PAGE, ANY_ACCESS), bytes, sizeof bytes)));
}

static void *spin_in(void *code) {
    return (void *)(intptr_t)call(code);
}

/* The other thread is in a loop that only the patch ends. */
static void patched_loop(void) {
    static const unsigned char bytes[] = {0xb8, 0,    0, 0, 0, /* mov eax, 0 */
                                          0x85, 0xc0,          /* test eax, eax */
                                          0x74, 0xf7,          /* jz to the start */
                                          0xc3};
    volatile char *code = memcpy(map(PAGE, ANY_ACCESS), bytes, sizeof bytes);
    pthread_t thread;
    void *result;
    pthread_create(&thread, NULL, spin_in, (void *)code);
    usleep(50000);
    code[1] = 9;
    pthread_join(thread, &result);
    printf("%p\n", result);
}

const struct probe code_probes[] = {
    {"rewritten-code", rewritten_code},
    {"aliased-code", aliased_code},
    {"next-instruction", next_instruction},
    {"flipped-protection", flipped_protection},
    {"patched-text", patched_text},
    {"replaced-file", replaced_file},
    {"written-file", written_file},
    {"moved-code", moved_code},
    {"no-longer-code", no_longer_code},
    {"patched-loop", patched_loop},
    {"code-across-pages", code_across_pages},
    {"code-filled-in-later", code_filled_in_later},
    {"flips-beside-sleeper", flips_beside_sleeper},
    {"mapping-hints", mapping_hints},
    {"numbers-like-rseq-signature", numbers_like_rseq_signature},
    {"file-written-through-mapping", file_written_through_mapping},
    {"file-written-by-earlier-descriptor", file_written_by_earlier_descriptor},
    {"file-opened-by-io-uring", file_opened_by_io_uring},
    {"truncated-file", truncated_file},
    {"file-with-hole", file_with_hole},
    {"file-deleted-while-mapped", file_deleted_while_mapped},
    {"advised-file", advised_file},
    {0},
};
