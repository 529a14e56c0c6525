#include "tracer/cli/outputs_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"
#include "tracer/signals.h"

enum { MOST_LINKS = 40, BUFFER_BYTES = 64 * 1024, NEW_FILE_MODE = 0666, NEW_FOLDER_MODE = 0777 };

enum { READER_POLL_MS = 20 };

enum method {
    REPLACE,   /* write a new file beside it, then rename */
    OVERWRITE, /* a regular file that may be written but not replaced */
    APPEND_TO, /* a pipe, a device, or a descriptor named through /proc */
    STANDARD,  /* stdout or stderr */
};

struct destination {
    char *name;          /* as the user knows it */
    char *path, *folder; /* with symbolic links followed */
    char *full_folder;   /* absolute, or NULL */
    enum method method;
    FILE *standard;
    bool exists;
    struct stat identity; /* of the file, or of its folder if it doesn't exist */

    int fd, write_error;
    FILE *stream;
    char *temporary; /* the new file's name until it is committed; NULL while it has none */
    bool pending;
    char buffer[BUFFER_BYTES];
};

static bool same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static void set_path(struct destination *destination, char *path) {
    int length = (int)(basename(path) - path);
    free(destination->path);
    free(destination->folder);
    destination->path = path;
    destination->folder = length ? xasprintf("%.*s", length, path) : xstrdup("./");
}

static bool is_in_proc(const char *folder) {
    struct statfs system;
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath, this follows a link whose target is yet to be made. */
static void follow_links(struct destination *destination) {
    char target[PATH_MAX];
    for (int i = 0; i < MOST_LINKS && !is_in_proc(destination->folder); i++) {
        ssize_t length = readlink(destination->path, target, sizeof target);
        if (length <= 0) return;
        const char *folder = target[0] == '/' ? "" : destination->folder;
        set_path(destination, xasprintf("%s%.*s", folder, (int)length, target));
    }
}

static bool may(const char *path, int what) {
    return faccessat(AT_FDCWD, path, what, AT_EACCESS) == 0;
}

static bool can_replace(const struct destination *destination) {
    struct stat folder;
    struct statx file;
    if (!may(destination->folder, W_OK | X_OK) || stat(destination->folder, &folder) < 0)
        return false;
    uid_t user = geteuid();
    if (folder.st_mode & S_ISVTX && user != 0 && user != destination->identity.st_uid) return false;
    return statx(AT_FDCWD, destination->path, 0, 0, &file) < 0 ||
           !(file.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

static char *temporary_name(const struct destination *destination) {
    unsigned salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) < 0) salt = (unsigned)destination->fd;
    return xasprintf("%s.papitree-%d-%08x", destination->folder, getpid(), salt);
}

/* A file with no name vanishes if papitree is killed, but not every file system has those. */
static int open_new_file(struct destination *destination) {
    int fd = open(destination->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
    if (fd >= 0) return fd;
    destination->temporary = temporary_name(destination);
    return open(destination->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, NEW_FILE_MODE);
}

static void discard_temporary(struct destination *destination) {
    if (destination->temporary) unlink(destination->temporary);
    free(destination->temporary);
    destination->temporary = NULL;
}

/* The functions that return an int give 0 or an errno value. */
static int try_new_file(struct destination *destination) {
    int fd = open_new_file(destination), cause = fd < 0 ? errno : 0;
    if (fd >= 0) close(fd);
    discard_temporary(destination);
    return cause;
}

static int choose_standard(struct destination *destination, FILE *stream) {
    int flags = fcntl(fileno(stream), F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) return EBADF;
    destination->method = STANDARD;
    destination->standard = stream;
    destination->exists = fstat(fileno(stream), &destination->identity) == 0;
    return 0;
}

static bool is_behind(const struct destination *destination, FILE *stream) {
    struct stat status;
    if (S_ISCHR(destination->identity.st_mode) && !isatty(fileno(stream))) return false;
    return fstat(fileno(stream), &status) == 0 && same_file(&status, &destination->identity);
}

static int choose_for_existing(struct destination *destination) {
    mode_t mode = destination->identity.st_mode;
    if (S_ISDIR(mode)) return EISDIR;
    if (is_behind(destination, stdout)) return choose_standard(destination, stdout);
    if (is_behind(destination, stderr)) return choose_standard(destination, stderr);
    if (S_ISSOCK(mode)) return ENXIO;
    if (!may(destination->path, W_OK)) return errno;
    if (!S_ISREG(mode) || is_in_proc(destination->folder))
        destination->method = APPEND_TO;
    else if (!can_replace(destination))
        destination->method = OVERWRITE;
    return destination->method == REPLACE ? try_new_file(destination) : 0;
}

static int choose_method(struct destination *destination) {
    if (strcmp(destination->name, "-") == 0) return choose_standard(destination, stdout);
    if (strcmp(destination->name, "/dev/stderr") == 0) return choose_standard(destination, stderr);
    follow_links(destination);
    destination->full_folder = realpath(destination->folder, NULL);
    destination->exists = stat(destination->path, &destination->identity) == 0;
    if (destination->exists) return choose_for_existing(destination);
    if (errno != ENOENT || stat(destination->folder, &destination->identity) < 0) return errno;
    return *basename(destination->path) ? try_new_file(destination) : ENOENT;
}

static bool fail(const struct destination *destination, int cause, struct error *error) {
    const char *name = strcmp(destination->name, "-") ? destination->name : "to standard output";
    return error_set(error, cause, "cannot write %.400s: %s", name, strerror(cause));
}

struct destination *destination_create(const char *name, struct error *error) {
    struct destination *destination = xcalloc(1, sizeof *destination);
    destination->name = xstrdup(name);
    destination->fd = -1;
    set_path(destination, xstrdup(name));
    int cause = choose_method(destination);
    if (!cause) return destination;
    fail(destination, cause, error);
    if (cause == ENOENT && !may(destination->folder, F_OK))
        error_remedy(error, "make the folder %.400s first", destination->folder);
    destination_destroy(destination);
    return NULL;
}

void destination_destroy(struct destination *destination) {
    if (!destination) return;
    if (destination->stream) fclose(destination->stream);
    if (destination->fd >= 0 && destination->method != STANDARD) close(destination->fd);
    discard_temporary(destination);
    free(destination->name);
    free(destination->path);
    free(destination->folder);
    free(destination->full_folder);
    free(destination);
}

bool destination_collides(const struct destination *a, const struct destination *b) {
    if (a->exists != b->exists || !same_file(&a->identity, &b->identity)) return false;
    if (!a->exists) return strcmp(basename(a->path), basename(b->path)) == 0;
    if (a->standard && b->standard && a->standard != b->standard) return false;
    return !S_ISCHR(a->identity.st_mode) || (a->standard && isatty(fileno(a->standard)));
}

bool destination_is_file(const struct destination *destination) {
    return destination->method == REPLACE || destination->method == OVERWRITE;
}

FILE *destination_standard_stream(const struct destination *destination) {
    return destination->standard;
}

/* The command may have deleted the folder, as `make clean` does. */
static void restore_folder(struct destination *destination) {
    struct stat folder;
    if (!destination->full_folder || (stat(destination->folder, &folder) == 0 && folder.st_nlink))
        return;
    set_path(destination,
             xasprintf("%s/%s", destination->full_folder, basename(destination->path)));
    for (char *slash = destination->folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(destination->folder, NEW_FOLDER_MODE);
    }
}

static int open_replacement(struct destination *destination) {
    restore_folder(destination);
    int fd = open_new_file(destination);
    struct stat old;
    if (fd < 0 || stat(destination->path, &old) < 0) return fd;
    /* Only root may give a file away; anyone else keeps at least the permissions. */
    bool same_owner = fchown(fd, old.st_uid, old.st_gid) == 0;
    fchmod(fd, old.st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
    return fd;
}

/* Waits for a FIFO's reader as a shell does, and like a shell can be interrupted. */
static int open_stream(const struct destination *destination) {
    for (;;) {
        int fd = open(destination->path, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_APPEND | O_NONBLOCK);
        if (fd >= 0 || errno != ENXIO || !S_ISFIFO(destination->identity.st_mode)) return fd;
        if (signals_interrupt_waits()) break;
        poll(NULL, 0, READER_POLL_MS);
    }
    errno = EPIPE;
    return -1;
}

static int open_descriptor(struct destination *destination) {
    switch (destination->method) {
    case REPLACE: return open_replacement(destination);
    case OVERWRITE: return open(destination->path, O_WRONLY | O_CLOEXEC | O_TRUNC);
    case APPEND_TO: return open_stream(destination);
    case STANDARD: break;
    }
    return fileno(destination->standard);
}

/* Keeps the first error, which stdio forgets, and waits on a descriptor that is non-blocking,
 * as the command may have left it. */
static ssize_t write_all(void *cookie, const char *bytes, size_t size) {
    struct destination *destination = cookie;
    size_t done = 0;
    while (done < size && !destination->write_error) {
        ssize_t length = write(destination->fd, bytes + done, size - done);
        if (length >= 0)
            done += (size_t)length;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = destination->fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            destination->write_error = errno;
    }
    return (ssize_t)done;
}

FILE *destination_open(struct destination *destination, struct error *error) {
    if (destination->stream) return destination->stream;
    destination->fd = open_descriptor(destination);
    if (destination->fd >= 0)
        destination->stream =
            fopencookie(destination, "w", (cookie_io_functions_t){.write = write_all});
    if (!destination->stream) {
        fail(destination, errno, error);
        return NULL;
    }
    setvbuf(destination->stream, destination->buffer, _IOFBF, sizeof destination->buffer);
    destination->pending = destination->method == REPLACE;
    return destination->stream;
}

static int publish(struct destination *destination) {
    /* A network file system may report a full disk only when a descriptor is closed. */
    int copy = fcntl(destination->fd, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0 && close(copy) < 0) return errno;
    if (!destination->temporary) {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", destination->fd);
        destination->temporary = temporary_name(destination);
        if (linkat(AT_FDCWD, link, AT_FDCWD, destination->temporary, AT_SYMLINK_FOLLOW) < 0)
            return errno;
    }
    if (rename(destination->temporary, destination->path) < 0) return errno;
    free(destination->temporary);
    destination->temporary = NULL;
    destination->pending = false;
    return 0;
}

bool destination_commit(struct destination *destination, struct error *error) {
    fflush(destination->stream);
    if (!destination->write_error && destination->pending)
        destination->write_error = publish(destination);
    return !destination->write_error || fail(destination, destination->write_error, error);
}
