#include "tracer/inherited.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/memory.h"

enum { RESERVED_DESCRIPTORS = 12 };

/* With SIGCHLD ignored, the kernel sends none for a stop, and reaps children by itself. With the
 * other two ignored, a write fails with EPIPE or EFBIG, which costs one output and not the run. */
static const struct {
    int signal;
    sighandler_t handler;
} dispositions[] = {{SIGCHLD, SIG_DFL}, {SIGPIPE, SIG_IGN}, {SIGXFSZ, SIG_IGN}};

static struct {
    sigset_t mask;
    sighandler_t handlers[LENGTH(dispositions)];
    struct rlimit files;
    char **environment;
} inherited;

static void limit_descriptors(rlim_t soft) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){soft, inherited.files.rlim_max});
}

/* If descriptor 0, 1 or 2 is closed, a counter or a report would get its number. A read-only
 * /dev/null fails writes with EBADF as a closed one does, and O_CLOEXEC closes it for the command.
 */
static void fill_standard_descriptors(void) {
    int fd;
    do fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) close(fd);
}

/* Libraries may call setenv, which edits the array in place. */
static char **copy_environment(void) {
    size_t count = 0;
    while (environ[count]) count++;
    return memcpy(xcalloc(count + 1, sizeof *environ), environ, count * sizeof *environ);
}

void inherited_capture(void) {
    sigprocmask(SIG_BLOCK, NULL, &inherited.mask);
    for (size_t i = 0; i < LENGTH(dispositions); i++)
        inherited.handlers[i] = signal(dispositions[i].signal, dispositions[i].handler);
    inherited.environment = copy_environment();
    getrlimit(RLIMIT_NOFILE, &inherited.files);
    inherited_free_descriptors();
    fill_standard_descriptors();
}

void inherited_restore(void) {
    environ = inherited.environment;
    setrlimit(RLIMIT_NOFILE, &inherited.files);
    for (size_t i = 0; i < LENGTH(dispositions); i++)
        signal(dispositions[i].signal, inherited.handlers[i]);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
}

void inherited_reserve_descriptors(void) {
    rlim_t most = inherited.files.rlim_max;
    limit_descriptors(most > RESERVED_DESCRIPTORS ? most - RESERVED_DESCRIPTORS : 0);
}

void inherited_free_descriptors(void) {
    limit_descriptors(inherited.files.rlim_max);
}
