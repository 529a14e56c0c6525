/* hotspots [--patient] MODE ROUNDS [ARG]...
 *
 * In each round, heavy() touches nine times as many pages as light(). Each touch is a page fault
 * or, in the `misses` mode, an L1d miss. The modes differ in where the rounds are called from.
 *
 * With --patient it keeps waiting for papitree, its tracer, to collect the samples so far.
 * How many are kept then doesn't depend on the machine's load. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
/* After a call, keeps it from becoming a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

enum { PAGES = 1000 };

static long rounds;
static char **arguments;
static size_t page_bytes;
static int tracer_stat = -1;

static void require(int condition, const char *what) {
    if (condition) return;
    perror(what);
    exit(2);
}

static void become_patient(void) {
    char path[32];
    char status[1024] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    require(read(fd, status, sizeof status - 1) > 0, "/proc/self/status");
    close(fd);
    snprintf(path, sizeof path, "/proc/%ld/stat",
             strtol(strstr(status, "TracerPid:") + strlen("TracerPid:"), NULL, 10));
    tracer_stat = open(path, O_RDONLY | O_CLOEXEC);
    require(tracer_stat >= 0, path);
}

/* papitree sleeps only when nothing waits for it. This takes at least 0.1 ms. */
static void let_tracer_catch_up(void) {
    char text[64] = "";
    while (tracer_stat >= 0 && !strstr(text, ") S ")) {
        usleep(100);
        require(pread(tracer_stat, text, sizeof text - 1, 0) > 0, "the tracer's state");
    }
}

NOINLINE void heavy(volatile char *pages, size_t unit, size_t stride) {
    for (size_t i = 0; i < 9 * unit; i++) pages[i * stride] = 1; /* line of heavy */
}

NOINLINE void light(volatile char *pages, size_t unit, size_t stride) {
    for (size_t i = 0; i < unit; i++) pages[i * stride] = 2;
}

NOINLINE void calls_heavy(char *pages, size_t unit) {
    heavy(pages, unit, page_bytes);
    KEEP_FRAME();
}

NOINLINE void calls_light(char *pages, size_t unit) {
    light(pages, unit, page_bytes);
    KEEP_FRAME();
}

static char *map_pages(int protection) {
    char *pages = mmap(NULL, PAGES * page_bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(pages != MAP_FAILED, "mmap");
    madvise(pages, PAGES * page_bytes, MADV_NOHUGEPAGE);
    return pages;
}

/* PAGES faults in each round. */
NOINLINE void faults(void) {
    char *pages = map_pages(PROT_READ | PROT_WRITE);
    for (long round = 0; round < rounds; round++) {
        for (size_t page = 0; page < PAGES; page += 10) {
            calls_heavy(pages + page * page_bytes, 1);
            calls_light(pages + (page + 9) * page_bytes, 1);
            if (page % 100 == 0) let_tracer_catch_up();
        }
        madvise(pages, PAGES * page_bytes, MADV_DONTNEED);
    }
}

/* All the pages compete for one set of the L1d cache. */
NOINLINE void misses(void) {
    char *pages = map_pages(PROT_READ | PROT_WRITE);
    for (long round = 0; round < rounds; round++) {
        calls_heavy(pages, PAGES / 10);
        calls_light(pages + PAGES / 10 * 9 * page_bytes, PAGES / 10);
        if (round % 100 == 0) let_tracer_catch_up();
    }
}

/* Each call takes millions of cycles, all on one byte. */
NOINLINE void spins(void) {
    enum { UNIT = 2000000 };
    char *pages = map_pages(PROT_READ | PROT_WRITE);
    page_bytes = 0;
    for (long round = 0; round < rounds; round++) {
        calls_heavy(pages, UNIT);
        calls_light(pages, UNIT);
    }
}

NOINLINE void in_child(void) {
    if (fork() == 0) {
        faults();
        _exit(0);
    }
    wait(NULL);
}

NOINLINE void *worker(void *work) {
    ((void (*)(void))work)();
    KEEP_FRAME();
    return NULL;
}

static void run_in_thread(void *work) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, worker, work) == 0, "pthread_create");
    pthread_join(thread, NULL);
}

static void sleep_for_ever(void) {
    for (;;) pause();
}

/* ARG is how many sleeping threads come first. */
static void in_thread(void) {
    pthread_t thread;
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--)
        require(pthread_create(&thread, NULL, worker, sleep_for_ever) == 0, "pthread_create");
    run_in_thread(faults);
}

static void (*plugin_entry)(void (*)(void));

static void call_plugin(void) {
    plugin_entry(faults);
}

/* Each ARG is a library whose entry() calls back. One thread loads it, and another runs it. */
static void in_plugins(void) {
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        require(library && (plugin_entry = dlsym(library, "entry")), *path);
        run_in_thread(call_plugin);
        dlclose(library);
    }
}

NOINLINE void handler(int number) {
    (void)number;
    faults();
    KEEP_FRAME();
}

NOINLINE void in_handler(void) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

NOINLINE void reads_clock(void) {
    struct timespec now;
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < 100000; i++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
        let_tracer_catch_up();
    }
}

/* The faults happen in the kernel. */
NOINLINE void reads_zeros(void) {
    char *pages = map_pages(PROT_READ | PROT_WRITE);
    FILE *zeros = fopen("/dev/zero", "r");
    require(zeros != NULL, "/dev/zero");
    for (long round = 0; round < rounds; round++) {
        require(read(fileno(zeros), pages, PAGES * page_bytes) > 0, "read");
        madvise(pages, PAGES * page_bytes, MADV_DONTNEED);
        let_tracer_catch_up();
    }
    fclose(zeros);
}

NOINLINE void recurse(volatile int depth) {
    if (depth)
        recurse(depth - 1);
    else
        faults();
    KEEP_FRAME();
}

static void deep(void) {
    recurse(20000);
}

/* Overwrites all its callers' frames. ARG seeds a mixture of noise, addresses of code and addresses
 * in the stack itself. */
NOINLINE void scribble(volatile uintptr_t *from) {
    unsigned seed = strtoul(arguments[0], NULL, 10);
    for (volatile uintptr_t *word = from; word < (uintptr_t *)arguments; word++) {
        uintptr_t noise = rand_r(&seed);
        uintptr_t choices[] = {noise << 20, (uintptr_t)recurse + noise % 64, (uintptr_t)from, 0};
        *word = choices[noise / 64 % 4];
    }
    faults();
    _exit(0);
}

NOINLINE void corrupt(void) {
    uintptr_t start = 0;
    scribble(&start);
}

/* Each ARG is a line for the perf map, in which START stands for the code's address. */
static void write_perf_map(const void *start) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    require(map != NULL, path);
    for (char **line = arguments; *line; line++) {
        if (strncmp(*line, "START", strlen("START")) == 0)
            fprintf(map, "%lx%s\n", (unsigned long)start, *line + strlen("START"));
        else
            fprintf(map, "%s\n", *line);
    }
    fclose(map);
}

/* Code that keeps a frame pointer and calls its argument. */
NOINLINE void generated(void) {
#if defined(__x86_64__)
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
#else
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    char *copy = memcpy(map_pages(PROT_READ | PROT_WRITE | PROT_EXEC), code, sizeof code);
    __builtin___clear_cache(copy, copy + sizeof code);
    ((void (*)(void (*)(void)))copy)(faults);
    if (*arguments) write_perf_map(copy);
    KEEP_FRAME();
}

/* Keeps its parent, which is papitree, from collecting samples. */
static void while_parent_is_frozen(void) {
    kill(getppid(), SIGSTOP);
    faults();
    kill(getppid(), SIGCONT);
}

/* ARG is a shell command. */
static void after_command(void) {
    require(system(arguments[0]) == 0, arguments[0]);
    faults();
}

/* The ARGs are a program to become. */
static void before_exec(void) {
    faults();
    require(execv(arguments[0], arguments) == 0, arguments[0]);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"faults", faults},       {"misses", misses},     {"spins", spins},
        {"child", in_child},      {"thread", in_thread},  {"plugins", in_plugins},
        {"handler", in_handler},  {"clock", reads_clock}, {"kernel", reads_zeros},
        {"deep", deep},           {"corrupt", corrupt},   {"generated", generated},
        {"after", after_command}, {"exec", before_exec},  {"frozen", while_parent_is_frozen},
    };
    page_bytes = sysconf(_SC_PAGESIZE);
    if (argc > 1 && strcmp(argv[1], "--patient") == 0) {
        become_patient();
        argc--, argv++;
    }
    for (size_t i = 0; argc > 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) != 0) continue;
        rounds = strtol(argv[2], NULL, 10);
        arguments = argv + 3;
        modes[i].run();
        return 0;
    }
    fputs("usage: hotspots [--patient] MODE ROUNDS [ARG]...\n", stderr);
    return 2;
}
