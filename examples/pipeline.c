/* The cache hit rates of a shell pipeline, all its processes together.
 *
 *     cc pipeline.c $(pkg-config --cflags --libs papitree)
 *     ./a.out 'sort /etc/passwd | uniq | wc -l' */
#include <papitree.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

static bool run_bash(char *script) {
    extern char **environ;
    char bash[] = "bash", option[] = "-c", *argv[] = {bash, option, script, NULL};
    pid_t pid;
    int status;
    return posix_spawnp(&pid, bash, NULL, NULL, argv, environ) == 0 &&
           waitpid(pid, &status, 0) == pid && status == 0;
}

static void print_rate(const papitree_meter *meter, const char *name) {
    struct papitree_figure rate = papitree_total(meter, name);
    if (rate.state == PAPITREE_NOT_COUNTED)
        printf("%s not counted: %s\n", name, rate.reason);
    else if (rate.state == PAPITREE_PARTIAL)
        printf("%s %.1f%%, of only part of the work: %s\n", name, 100 * rate.value, rate.reason);
    else
        printf("%s %s%.1f%%\n", name, rate.state == PAPITREE_EXACT ? "" : "~", 100 * rate.value);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s PIPELINE\n", argv[0]);
        return 2;
    }
    struct papitree_error error;
    papitree_meter *meter = papitree_open(PAPITREE_TREE, "cache", PAPITREE_USER, &error);
    if (!meter || !papitree_start(meter, &error)) {
        fprintf(stderr, "%s\n%s\n", error.cause, error.remedy);
        papitree_close(meter);
        return 1;
    }
    bool succeeded = run_bash(argv[1]);
    papitree_stop(meter);

    print_rate(meter, "l1d-hit");
    print_rate(meter, "l2-hit");
    print_rate(meter, "llc-hit");
    papitree_close(meter);
    return succeeded ? 0 : 1;
}
