/* The real CPU's arithmetic and features, and the real kernel's system calls. */
#include <cpuid.h>
#include <dirent.h>
#include <fenv.h>
#include <immintrin.h>
#include <sys/auxv.h>

#include "faithful.h"

static volatile double one = 1, three = 3, zero = 0, tiny = 1e-308;

static void long_double(void) {
    volatile long double big = 9007199254740992.0L;
    printf("%.0Lf\n", big + 1);
}

static void rounding(void) {
    fesetround(FE_UPWARD);
    volatile double up = one / three;
    fesetround(FE_DOWNWARD);
    volatile double down = one / three;
    printf("%a %a\n", up, down);
}

static void float_flags(void) {
    volatile double result = one / zero;
    printf("%f, flag %d\n", result, !!fetestexcept(FE_DIVBYZERO));
}

static void flush_to_zero(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    printf("%a\n", tiny / 1000);
}

static void cpu_features(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    printf("model %x ", a);
    __cpuid_count(7, 0, a, b, c, d);
    printf("features %x %x\n", b, c);
}

/* The values stay in vector and mask registers while the model, which uses them too, runs. */
__attribute__((target("avx512f"))) static int gather_512(void) {
    static const int table[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    __m512i sum = _mm512_loadu_si512(table);
    for (int i = 0; i < 20000; i++) {
        __m512i indexes = _mm512_and_epi32(sum, _mm512_set1_epi32(15));
        sum = _mm512_add_epi32(sum, _mm512_mask_i32gather_epi32(sum, 0x7ff7, indexes, table, 4));
        sum = _mm512_rol_epi32(sum, 3);
    }
    return _mm512_reduce_add_epi32(sum);
}

static void avx512(void) {
    printf("%d\n", __builtin_cpu_supports("avx512f") ? gather_512() : -1);
}

/* The JVM sets this flag for a moment. Any unaligned access of the simulator's would be a SIGBUS.
 */
static void alignment_check(void) {
    unsigned char *code = map(PAGE, ANY_ACCESS);
    write_return(code + 3, 7);
    churn(1);
    __asm__ volatile("add $-128, %%rsp; pushf; orl $0x40000, (%%rsp); popf; sub $-128, %%rsp" ::
                         : "cc");
    long sum = 0;
    for (int i = 0; i < 10000; i++) sum += call(code + 3);
    __asm__ volatile("add $-128, %%rsp; pushf; andl $~0x40000, (%%rsp); popf; sub $-128, %%rsp" ::
                         : "cc");
    printf("%ld\n", sum);
}

/* With these arguments each call fails or does nothing, so only ENOSYS is of interest. */
static void new_calls(void) {
    static const long numbers[] = {
        SYS_clone3,       SYS_seccomp,
        SYS_pidfd_open,   SYS_pidfd_getfd,
        SYS_openat2,      SYS_open_tree,
        SYS_epoll_pwait2, SYS_futex_waitv,
        SYS_membarrier,   SYS_landlock_create_ruleset,
    };
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (syscall(numbers[i], -1L, 0L, 0L, 0L, 0L, 0L) < 0 && errno == ENOSYS)
            printf("no %ld, ", numbers[i]);
    printf("vDSO %d\n", getauxval(AT_SYSINFO_EHDR) != 0);
}

/* The calls that the simulator looks into must fail as the kernel's do. */
static void bad_arguments(void) {
    char *closed = map(PAGE, PROT_NONE), *read_only = map(PAGE, PROT_READ);
    stack_t small = {.ss_sp = closed, .ss_size = 100}, odd = {.ss_flags = 77, .ss_size = 1 << 20};
    const long calls[][5] = {
        {SYS_rt_sigaction, SIGUSR1, (long)closed, 0, 8},
        {SYS_rt_sigaction, SIGUSR1, 0, (long)read_only, 8},
        {SYS_rt_sigaction, SIGUSR1, 0, 0, 4},
        {SYS_rt_sigaction, SIGKILL, (long)&odd, 0, 8},
        {SYS_rt_sigaction, 65, 0, 0, 8},
        {SYS_sigaltstack, (long)closed},
        {SYS_sigaltstack, 0, (long)read_only},
        {SYS_sigaltstack, (long)&small},
        {SYS_sigaltstack, (long)&odd},
        {SYS_clone3, (long)closed, 64},
        {SYS_clone, CLONE_VM | CLONE_THREAD},
        {SYS_setrlimit, 9, (long)closed},
        {SYS_munmap, 1, 1},
        {SYS_mprotect, PAGE, PAGE, PROT_READ},
    };
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        long result = syscall(calls[i][0], calls[i][1], calls[i][2], calls[i][3], calls[i][4]);
        printf("%ld:%d ", result, errno);
    }
    puts("");
}

static int count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    int count = 0;
    while (entries && readdir(entries)) count++;
    if (entries) closedir(entries);
    return count;
}

static void identity(void) {
    char path[4096] = "", line[256] = "";
    need(readlinkat(open("/proc/self", O_PATH), "exe", path, sizeof path - 1) > 0);
    snprintf(line, sizeof line, "/proc/%d/task/%d/cmdline", getpid(), getpid());
    need(read(open(line, O_RDONLY), line, sizeof line - 1) > 0);
    printf("%s, %s, %d descriptors, %d tasks\n", path, line, count_entries("/proc/self/fd"),
           count_entries("/proc/self/task"));
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "Name", 4) || !strncmp(line, "Seccomp", 7) ||
            (!strncmp(line, "Sig", 3) && line[3] != 'Q'))
            fputs(line, stdout);
    fclose(status);
}

/* Start-up borrows the end of the vDSO. */
static void whole_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    uint64_t sum = 0, size = header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize;
    for (size_t i = 0; i < (size + PAGE - 1) / PAGE * PAGE; i++)
        sum += ((const uint8_t *)header)[i];
    printf("%lx\n", sum);
}

const struct probe cpu_probes[] = {
    {"long-double", long_double},         {"rounding", rounding},
    {"float-flags", float_flags},         {"flush-to-zero", flush_to_zero},
    {"cpu-features", cpu_features},       {"avx512", avx512},
    {"alignment-check", alignment_check}, {"new-calls", new_calls},
    {"bad-arguments", bad_arguments},     {"identity", identity},
    {"whole-vdso", whole_vdso},           {0},
};
