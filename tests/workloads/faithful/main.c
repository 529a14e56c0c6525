/* faithful NAME runs a probe, and faithful SUBJECT lists that subject's. */
#include "faithful.h"

static const struct {
    const char *name;
    const struct probe *probes;
} subjects[] = {
    {"cpu", cpu_probes},         {"memory", memory_probes}, {"code", code_probes},
    {"signals", signal_probes},  {"tasks", task_probes},    {"leaving", leaving_probes},
    {"counted", counted_probes}, {"crashes", crash_probes}, {"joining", joining_probes},
};

void need(bool condition) {
    if (!condition) _exit(99);
}

void *map(size_t size, int protection) {
    return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    need(sigaction(signal, &action, NULL) == 0);
}

void set_timer(long microseconds) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

__attribute__((noinline)) static uint64_t step(uint64_t value) {
    return value * 6364136223846793005 + 1;
}

uint64_t churn(long rounds) {
    static uint64_t (*volatile indirect)(uint64_t) = step;
    static __thread uint64_t table[256];
    uint64_t value = 1;
    memset(table, 0, sizeof table);
    for (long i = 0; i < rounds; i++) {
        register uint64_t a __asm__("r10") = value, b __asm__("r11") = (uint64_t)i;
        __asm__ volatile("add %1, %0; adc $0, %1; rol $7, %0; xor %1, %0" : "+r"(a), "+r"(b));
        value = indirect(step(a)) + (table[value >> 56] += value);
    }
    return value;
}

void await_go(void) {
    FILE *ready = fopen("ready", "w");
    fprintf(ready, "%d\n", getpid());
    fclose(ready);
    while (access("go", F_OK) != 0) usleep(1000);
}

void write_return(void *code, int value) {
    unsigned char *bytes = code;
    bytes[0] = 0xb8;
    memcpy(bytes + 1, &value, sizeof value);
    bytes[5] = 0xc3;
}

int call(const void *code) {
    int (*volatile function)(void) = (int (*)(void))code;
    return function();
}

int main(int argc, char **argv) {
    bool listed = false;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (size_t i = 0; argc == 2 && i < sizeof subjects / sizeof *subjects; i++)
        for (const struct probe *probe = subjects[i].probes; probe->name; probe++) {
            if (strcmp(argv[1], subjects[i].name) == 0) listed = puts(probe->name);
            if (strcmp(argv[1], probe->name) != 0) continue;
            probe->run();
            return 0;
        }
    return listed ? 0 : 2;
}
