/* Arguments and inherited state. */
#include "hazards.h"

static int do_args(void) {
    size_t count = 0, bytes = 0;
    for (; words[count]; count++) bytes += strlen(words[count]);
    SAY("args=%zu bytes=%zu\n", count, bytes);
    return 0;
}

static int do_argv_odd(void) {
    return run(ARGV("args", "two\nlines", "", "\033[31mred\r\t", "\xff\xc0\x80", "\"q\\,'%s%n",
                    "caf\xc3\xa9", "\xc2\x9b", ""));
}

static int do_argv_big(void) {
    static char word[65536 + 1];
    char *argv[2 + 16 + 1] = {self, "args"};
    memset(word, 'x', sizeof word - 1);
    for (int i = 0; i < 16; i++) argv[2 + i] = word;
    return run(argv);
}

static int do_state(void) {
    struct rlimit files;
    struct sigaction action;
    sigset_t mask;
    DIR *dir = opendir("/proc/self/fd");
    CHECK(dir && getrlimit(RLIMIT_NOFILE, &files) == 0 && sigprocmask(SIG_BLOCK, NULL, &mask) == 0);
    SAY("fds:");
    for (struct dirent *entry; (entry = readdir(dir));)
        if (entry->d_name[0] != '.' && atoi(entry->d_name) != dirfd(dir)) SAY(" %s", entry->d_name);
    SAY("\nnofile: %ju %ju\nblocked:", (uintmax_t)files.rlim_cur, (uintmax_t)files.rlim_max);
    for (int sig = 1; sig < NSIG; sig++)
        if (sigismember(&mask, sig) == 1) SAY(" %d", sig);
    SAY("\nignored:");
    for (int sig = 1; sig < NSIG; sig++)
        if (sigaction(sig, NULL, &action) == 0 && action.sa_handler == SIG_IGN) SAY(" %d", sig);
    SAY("\nno_new_privs: %d\n", prctl(PR_GET_NO_NEW_PRIVS, 0L, 0L, 0L, 0L));
    return closedir(dir);
}

const struct hazard state_hazards[] = {
    {"args", do_args, 0, 0, "1 1 0 0 args=COUNT bytes=TOTAL"},
    {"argv-odd", do_argv_odd, 0, 0, "1 2 0 0 args=8 bytes=38"},
    {"argv-big", do_argv_big, 0, 0, "1 2 0 0 args=16 bytes=1048576"},
    {"state", do_state, 0, 0, "1 1 0 0 (same output traced and untraced)"},
    {0},
};
