/* harass SEED KILL_AFTER_US PAPITREE [ARGUMENT]...
 *
 * Runs papitree, and widens its races from outside. Every thread but the main one, which is to say
 * the translator's service, is stopped at random moments and stepped through a few instructions
 * with a pause after each, while the simulated tasks run on. Unless KILL_AFTER_US is 0, papitree
 * gets SIGKILL after that long. Exits when every descendant has, with 0 if papitree did or was
 * killed as planned. A papitree with --paused also gets SIGUSR2 at random, which makes the tasks
 * change between their light and their full translations. */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MOST_STEPS = 40, MOST_PAUSE_US = 100, MOST_GAP_US = 6000, TOGGLE_ODDS = 4 };

static long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static bool is_running(pid_t pid, pid_t tid) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, tid);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool running = fscanf(file, "%*d %*s %c", &state) == 1 && state == 'R';
    fclose(file);
    return running;
}

/* 0 if all of them sleep. */
static pid_t pick_thread(pid_t pid) {
    char path[64];
    pid_t picked = 0;
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *tasks = opendir(path);
    for (struct dirent *entry; tasks && (entry = readdir(tasks));) {
        pid_t tid = atoi(entry->d_name);
        if (tid && tid != pid && is_running(pid, tid) && (!picked || random() % 2)) picked = tid;
    }
    if (tasks) closedir(tasks);
    return picked;
}

static bool wait_for_stop(pid_t tid) {
    int status;
    return waitpid(tid, &status, __WALL) == tid && WIFSTOPPED(status);
}

/* A step into a system call could sleep for ever. */
static bool is_at_syscall(pid_t tid) {
    enum { RIP_OFFSET = 128, ORIG_RAX_OFFSET = 120, SYSCALL_BYTES = 0x050f };
    long rip = ptrace(PTRACE_PEEKUSER, tid, RIP_OFFSET, NULL);
    return ptrace(PTRACE_PEEKUSER, tid, ORIG_RAX_OFFSET, NULL) >= 0 ||
           (ptrace(PTRACE_PEEKTEXT, tid, rip, NULL) & 0xffff) == SYSCALL_BYTES;
}

static void slow_down(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, NULL, NULL) != 0) return;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    for (long steps = random() % MOST_STEPS; wait_for_stop(tid); steps--) {
        usleep((useconds_t)(random() % MOST_PAUSE_US));
        bool done = !steps || is_at_syscall(tid);
        /* If that fails, the thread has been killed, and its death must be waited for. */
        if (ptrace(done ? PTRACE_DETACH : PTRACE_SINGLESTEP, tid, NULL, NULL) == 0 && done) return;
    }
}

static bool blocks_toggles(pid_t pid) {
    char path[64], line[256];
    unsigned long long blocked = 0;
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file) && sscanf(line, "SigBlk: %llx", &blocked) != 1) {
    }
    if (file) fclose(file);
    return blocked >> (SIGUSR2 - 1) & 1;
}

static bool is_paused(char **arguments) {
    while (*arguments && strcmp(*arguments, "--paused") != 0) arguments++;
    return *arguments;
}

int main(int argc, char **argv) {
    if (argc < 4) return 2;
    srandom((unsigned)atol(argv[1]));
    long kill_after_us = atol(argv[2]), started_us = now_us();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t papitree = fork();
    if (papitree == 0) _exit(execv(argv[3], argv + 3));

    int status = 0;
    bool killed = false, toggles = false;
    while (waitpid(papitree, &status, WNOHANG) == 0) {
        if (kill_after_us && now_us() - started_us > kill_after_us)
            killed = kill(papitree, SIGKILL) == 0;
        toggles = toggles || (is_paused(argv) && blocks_toggles(papitree));
        if (toggles && random() % TOGGLE_ODDS == 0) kill(papitree, SIGUSR2);
        pid_t tid = pick_thread(papitree);
        if (tid) slow_down(tid);
        usleep((useconds_t)(random() % MOST_GAP_US));
    }
    while (waitpid(-1, NULL, __WALL) > 0 || errno == EINTR) {
    }
    return status != 0 && !(killed && status == SIGKILL);
}
