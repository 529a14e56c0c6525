/* Code that changes, in each of the ways that it can. */
#include <setjmp.h>
#include <sys/shm.h>

#include "faithful.h"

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

static void write_file(const char *name, int value) {
    char page[PAGE] = "";
    write_return(page, value);
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    need(write(fd, page, sizeof page) == sizeof page && close(fd) == 0);
}

static void *map_file(const char *name, void *address) {
    int fd = open(name, O_RDONLY);
    void *code =
        mmap(address, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | (address ? MAP_FIXED : 0), fd, 0);
    close(fd);
    return code;
}

/* As dlclose and dlopen leave it; and one file in two places at once. */
static void replaced_file(void) {
    write_file("one", 1);
    write_file("two", 2);
    void *code = map_file("one", NULL), *twin = map_file("one", NULL);
    for (int i = 0; i < 6; i++) {
        printf("%d%d ", call(code), call(twin));
        if (i % 3) munmap(code, PAGE);
        map_file(i % 2 ? "one" : "two", code);
    }
    puts("");
}

static void written_file(void) {
    write_file("written", 1);
    void *code = map_file("written", NULL);
    int first = call(code);
    if (fork() == 0) {
        write_file("written", 2);
        _exit(0);
    }
    wait(NULL);
    int second = call(code);
    write_file("written", 3);
    printf("%d %d %d\n", first, second, call(code));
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
    greg_t rip = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    printf("signal %d code %d at %d %d; ", signal, info->si_code, info->si_addr == expected,
           rip == (greg_t)expected);
    siglongjmp(recovery, 1);
}

static void try_to_call(char *code) {
    expected = code;
    if (!sigsetjmp(recovery, 1)) printf("%d; ", call(code));
}

static void no_longer_code(void) {
    char *code = map(PAGE, ANY_ACCESS);
    handle(SIGSEGV, on_fault, 0);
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
    {0},
};
