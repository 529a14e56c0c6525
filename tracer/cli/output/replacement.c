#include "tracer/cli/output/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/memory.h"

enum { NEW_FILE_MODE = 0666 };

static char *temporary_name(const struct replacement *file, const char *folder) {
    unsigned salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0) salt = (unsigned)file->fd;
    return xasprintf("%s.papitree-%d-%08x", folder, getpid(), salt);
}

static void forget_name(struct replacement *file) {
    free(file->temporary);
    file->temporary = NULL;
}

/* An O_TMPFILE vanishes if papitree is killed, but not every file system supports the flag. */
int replacement_open(struct replacement *file, const char *folder) {
    *file =
        (struct replacement){open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE), NULL};
    if (file->fd >= 0) return 0;
    file->temporary = temporary_name(file, folder);
    file->fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
    if (file->fd >= 0) return 0;
    int cause = errno;
    forget_name(file);
    return cause;
}

int replacement_publish(struct replacement *file, const char *folder, const char *path) {
    /* NFS may report a full disk only at close(2). */
    int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) < 0) return errno;
    /* linkat(2) can't replace a file, so an O_TMPFILE gets a temporary name first. */
    if (!file->temporary) {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", file->fd);
        file->temporary = temporary_name(file, folder);
        if (linkat(AT_FDCWD, link, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) < 0) return errno;
    }
    if (rename(file->temporary, path) < 0) return errno;
    forget_name(file);
    return 0;
}

void replacement_close(struct replacement *file) {
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
    if (file->temporary) unlink(file->temporary);
    forget_name(file);
}
