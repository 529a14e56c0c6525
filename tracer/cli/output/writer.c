#include "tracer/cli/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/memory.h"

enum { NEW_FILE_MODE = 0666, NEW_FOLDER_MODE = 0777, OPEN_TRIES = 100, OPEN_RETRY_MS = 10 };

static char *temporary_name(const struct new_file *file, const char *folder) {
    unsigned salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0) salt = (unsigned)file->fd;
    return xasprintf("%s.papitree-%d-%08x", folder, getpid(), salt);
}

static void forget_name(struct new_file *file) {
    free(file->temporary);
    file->temporary = NULL;
}

/* An O_TMPFILE vanishes if papitree is killed, but not every file system supports the flag. */
static int new_file_open(struct new_file *file, const char *folder) {
    *file = (struct new_file){open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE), NULL};
    if (file->fd >= 0) return 0;
    file->temporary = temporary_name(file, folder);
    file->fd = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
    if (file->fd >= 0) return 0;
    int cause = errno;
    forget_name(file);
    return cause;
}

/* Renames the file to `path`, which is in `folder`. It stays open. */
static int new_file_publish(struct new_file *file, const char *folder, const char *path) {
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

/* Removes the file too, unless it was published. */
static void new_file_close(struct new_file *file) {
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
    if (file->temporary) unlink(file->temporary);
    forget_name(file);
}

int writer_try_new_file(const char *folder) {
    struct new_file file;
    int cause = new_file_open(&file, folder);
    new_file_close(&file);
    return cause;
}

struct file_writer writer_for(const struct destination *destination) {
    return (struct file_writer){.destination = destination, .fd = -1, .file.fd = -1};
}

static void forget_path(struct file_writer *writer) {
    free(writer->folder);
    free(writer->path);
    writer->folder = writer->path = NULL;
}

void writer_close(struct file_writer *writer) {
    if (writer->destination->method == WRITE_REPLACE)
        new_file_close(&writer->file);
    else if (writer->destination->method != WRITE_STANDARD && writer->fd >= 0)
        close(writer->fd);
    forget_path(writer);
}

/* The command may have deleted the folder, as `make clean` does; then it is made again. */
static char *existing_folder(const struct destination *destination) {
    struct stat status;
    if (!destination->full_folder || (stat(destination->folder, &status) == 0 && status.st_nlink))
        return xstrdup(destination->folder);
    char *folder = xasprintf("%s/", destination->full_folder);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, NEW_FOLDER_MODE);
    }
    return folder;
}

static int open_replacement(struct file_writer *writer) {
    forget_path(writer);
    writer->folder = existing_folder(writer->destination);
    writer->path = xasprintf("%s%s", writer->folder, basename(writer->destination->path));
    int cause = new_file_open(&writer->file, writer->folder);
    writer->fd = writer->file.fd;
    struct stat old;
    if (cause || stat(writer->path, &old) < 0) return cause;
    /* Only root may give a file away; anyone else keeps at least the permissions. */
    bool same_owner = fchown(writer->fd, old.st_uid, old.st_gid) == 0;
    fchmod(writer->fd, old.st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
    return 0;
}

static int open_once(struct file_writer *writer) {
    const struct destination *destination = writer->destination;
    int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
    switch (destination->method) {
    case WRITE_REPLACE: return open_replacement(writer);
    case WRITE_OVERWRITE: writer->fd = open(destination->path, flags | O_TRUNC); break;
    case WRITE_APPEND: writer->fd = open(destination->path, flags | O_APPEND); break;
    case WRITE_STANDARD: writer->fd = fileno(destination->standard); break;
    }
    return writer->fd < 0 ? errno : 0;
}

/* EMFILE may pass: the tracing thread lowers RLIMIT_NOFILE while it attaches a counter. */
static int open_destination(struct file_writer *writer) {
    int cause = open_once(writer);
    for (int tries = 1; (cause == EMFILE || cause == EINTR) && tries < OPEN_TRIES; tries++) {
        poll(NULL, 0, OPEN_RETRY_MS);
        cause = open_once(writer);
    }
    return cause;
}

int writer_write(struct file_writer *writer, const char *bytes, size_t size) {
    int cause = writer->fd < 0 ? open_destination(writer) : 0;
    for (size_t done = 0; done < size && !cause;) {
        ssize_t length = write(writer->fd, bytes + done, size - done);
        if (length >= 0)
            done += (size_t)length;
        else if (errno == EAGAIN) /* the command may have set O_NONBLOCK on a shared stream */
            poll(&(struct pollfd){.fd = writer->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            cause = errno;
    }
    return cause;
}

int writer_publish(struct file_writer *writer) {
    int cause = writer_write(writer, "", 0);
    if (cause || !writer->path) return cause;
    cause = new_file_publish(&writer->file, writer->folder, writer->path);
    forget_path(writer);
    return cause;
}
