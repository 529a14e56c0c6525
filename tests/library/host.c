/* Programs that use libpapitree, one to a subcommand. They print what they measured, and the tests
 * judge it. Page faults are the work, since every machine counts them and their number is known. */
#include <dirent.h>
#include <inttypes.h>
#include <papi.h>
#include <papitree.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 8, NEWBORNS = 64 };

static const char *events = "page-faults";
static pthread_barrier_t started;

static void require(bool held, const char *what) {
    if (held) return;
    fprintf(stderr, "%s\n", what);
    exit(1);
}

/* A sanitizer's checks would fault on pages of their own. */
__attribute__((no_sanitize_address)) static void touch(size_t pages) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = pages * page;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap failed");
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += page) ((volatile char *)memory)[at] = 1;
    munmap(memory, size);
}

static papitree_meter *start(enum papitree_scope scope) {
    struct papitree_error error;
    papitree_meter *meter = papitree_open(scope, events, PAPITREE_USER, &error);
    require(meter && papitree_start(meter, &error), error.cause);
    return meter;
}

/* Stops and closes the meter, and gives its first event. */
static uint64_t finish(papitree_meter *meter) {
    papitree_stop(meter);
    uint64_t count = papitree_total(meter, papitree_name(meter, 0)).count;
    papitree_close(meter);
    return count;
}

static pthread_t spawn(void *(*body)(void *), size_t argument) {
    pthread_t thread;
    require(pthread_create(&thread, NULL, body, (void *)argument) == 0, "pthread_create failed");
    return thread;
}

static void *touch_now(void *pages) {
    touch((size_t)pages);
    return NULL;
}

static void *touch_once_started(void *pages) {
    pthread_barrier_wait(&started);
    return touch_now(pages);
}

static void *touch_and_fork_once_started(void *pages) {
    touch_once_started(pages);
    pid_t child = fork();
    if (child == 0) {
        touch(2 * (size_t)pages);
        _exit(0);
    }
    waitpid(child, NULL, 0);
    return NULL;
}

/* 2,000 faults in a thread older than the meter, 4,000 in its child, 8,000 in a new thread, and
 * 16,000 in this one. */
static void family(enum papitree_scope scope) {
    pthread_barrier_init(&started, NULL, 2);
    pthread_t older = spawn(touch_and_fork_once_started, 2000);
    papitree_meter *meter = start(scope);
    pthread_barrier_wait(&started);
    pthread_join(older, NULL);
    pthread_join(spawn(touch_now, 8000), NULL);
    touch(16000);
    printf("%" PRIu64 "\n", finish(meter));
}

static void own_thread(void) {
    family(PAPITREE_THREAD);
}

static void whole_tree(void) {
    family(PAPITREE_TREE);
}

static void *give_births(void *pages) {
    pthread_t threads[NEWBORNS];
    for (size_t i = 0; i < NEWBORNS; i++) threads[i] = spawn(touch_once_started, (size_t)pages);
    for (size_t i = 0; i < NEWBORNS; i++) pthread_join(threads[i], NULL);
    return NULL;
}

/* 64 threads are born around the start, and each makes 1,000 faults after it. */
static void births(void) {
    pthread_barrier_init(&started, NULL, NEWBORNS + 1);
    papitree_meter *meter = start(PAPITREE_TREE);
    pthread_t parent = spawn(give_births, 1000);
    require(papitree_start(meter, NULL), "cannot start again");
    pthread_barrier_wait(&started);
    pthread_join(parent, NULL);
    papitree_read(meter);
    printf("%s ", papitree_total(meter, events).state == PAPITREE_EXACT ? "exact" : "partial");
    printf("%" PRIu64 "\n", finish(meter));
}

static void *leave_once_started(void *delay_us) {
    pthread_barrier_wait(&started);
    usleep((useconds_t)(size_t)delay_us);
    return NULL;
}

static void *start_among_deaths(void *meter) {
    struct papitree_error error;
    pthread_barrier_wait(&started);
    for (int i = 0; i < 4; i++) require(papitree_start(meter, &error), error.cause);
    touch(10);
    papitree_stop(meter);
    struct papitree_figure faults = papitree_total(meter, "page-faults");
    require(faults.state == PAPITREE_EXACT, faults.reason);
    require(faults.count >= 10, "a meter missed page faults");
    return NULL;
}

/* The kernel's list of threads can skip the one that follows a thread that is dying. */
static void deaths(void) {
    papitree_meter *meter = start(PAPITREE_TREE);
    pthread_barrier_init(&started, NULL, THREADS + 1);
    for (size_t round = 0; round < 500; round++) {
        pthread_t threads[THREADS];
        for (size_t i = 0; i < THREADS; i++) threads[i] = spawn(leave_once_started, round % 200);
        pthread_join(spawn(start_among_deaths, (size_t)meter), NULL);
        for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    }
    papitree_close(meter);
}

static void print_figure(const char *name, struct papitree_figure figure) {
    static const char *const states[] = {"exact", "estimated", "partial", "not-counted"};
    printf("%s %s %.10g", name, states[figure.state], figure.value);
    if (figure.coverage != 1) printf(" coverage %g", figure.coverage);
    if (figure.reason) printf(": %s", figure.reason);
    putchar('\n');
}

static void print_all(papitree_meter *meter) {
    const char *name;
    papitree_stop(meter);
    for (size_t i = 0; (name = papitree_name(meter, i)); i++)
        print_figure(name, papitree_total(meter, name));
    printf("recipe %s\n", papitree_recipe(meter) ? papitree_recipe(meter) : "none");
    papitree_close(meter);
}

static void everything(void) {
    papitree_meter *meter = start(PAPITREE_THREAD);
    touch(4000);
    print_all(meter);
}

static void life(void) {
    papitree_meter *meter = papitree_open(PAPITREE_THREAD, events, PAPITREE_USER, NULL);
    papitree_read(meter);
    print_figure("unstarted", papitree_total(meter, events));
    papitree_start(meter, NULL);
    touch(1000);
    papitree_stop(meter);
    touch(2000);
    papitree_read(meter);
    print_figure("stopped", papitree_total(meter, "Page-Faults"));
    print_figure("unknown", papitree_total(meter, "ipc"));
    papitree_start(meter, NULL);
    touch(4000);
    papitree_read(meter);
    print_figure("restarted", papitree_total(meter, events));
    papitree_close(meter);
    papitree_close(NULL);
}

static int descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

static void *reopen(void *times) {
    for (size_t i = 0; i < (size_t)times; i++) {
        papitree_meter *meter = start(i % 2 ? PAPITREE_TREE : PAPITREE_THREAD);
        touch(10);
        require(finish(meter) >= 10, "a meter missed page faults");
        if (i % 10) continue; /* looking for a name's near misses is slow */
        require(!papitree_open(PAPITREE_THREAD, "cycles,no-such", PAPITREE_USER, NULL),
                "an unknown event was accepted");
    }
    return NULL;
}

static void stress(size_t thread_count) {
    pthread_t threads[THREADS];
    int before = descriptors();
    for (size_t i = 0; i < thread_count; i++) threads[i] = spawn(reopen, 1000 / thread_count);
    for (size_t i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
    printf("%d descriptors left open\n", descriptors() - before);
}

static void reopen_alone(void) {
    stress(1);
}

static void reopen_together(void) {
    stress(THREADS);
}

/* PAPI counts 3,000 faults, and a meter the 2,000 in their middle. PAPI_shutdown also ends the
 * libpfm4 that both share, so each round starts from there. */
static void beside_papi(void) {
    for (int round = 0; round < 3; round++) {
        int set = PAPI_NULL;
        long long by_papi;
        require(PAPI_library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT, "PAPI does not start");
        papitree_meter *meter = start(PAPITREE_THREAD);
        require(PAPI_create_eventset(&set) == PAPI_OK &&
                    PAPI_add_named_event(set, "perf::PAGE-FAULTS") == PAPI_OK &&
                    PAPI_start(set) == PAPI_OK,
                "PAPI does not count");
        touch(500);
        papitree_start(meter, NULL);
        touch(2000);
        uint64_t by_meter = finish(meter);
        touch(500);
        require(PAPI_stop(set, &by_papi) == PAPI_OK && PAPI_cleanup_eventset(set) == PAPI_OK &&
                    PAPI_destroy_eventset(&set) == PAPI_OK,
                "PAPI does not stop");
        meter = start(PAPITREE_THREAD);
        PAPI_shutdown();
        touch(1000);
        printf("%lld %" PRIu64 " %" PRIu64 "\n", by_papi, by_meter, finish(meter));
        finish(start(PAPITREE_THREAD));
    }
}

/* Runs $COMMAND under a meter for CPU $CPU, or without that for the whole system. */
static void machine(void) {
    struct papitree_error error;
    const char *cpu = getenv("CPU"), *command = getenv("COMMAND");
    papitree_meter *meter = cpu ? papitree_open_cpu(atoi(cpu), events, PAPITREE_USER, &error)
                                : papitree_open(PAPITREE_SYSTEM, events, PAPITREE_USER, &error);
    require(meter && papitree_start(meter, &error), error.cause);
    require(command && system(command) == 0, "the command failed");
    print_all(meter);
}

static const struct {
    const char *name;
    void (*run)(void);
} subcommands[] = {
    {"thread", own_thread},       {"tree", whole_tree},  {"births", births},
    {"everything", everything},   {"life", life},        {"reopen", reopen_alone},
    {"threads", reopen_together}, {"papi", beside_papi}, {"machine", machine},
    {"deaths", deaths},
};

int main(int argc, char **argv) {
    if (argc > 2) events = argv[2];
    for (size_t i = 0; argc > 1 && i < sizeof subcommands / sizeof *subcommands; i++) {
        if (strcmp(argv[1], subcommands[i].name) != 0) continue;
        subcommands[i].run();
        return 0;
    }
    fputs("usage: host SUBCOMMAND [EVENTS]\n", stderr);
    return 2;
}
