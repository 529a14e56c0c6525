#include "tracer/cli/output/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"

enum { NEW_FOLDER_MODE = 0777, OPEN_TRIES = 100, OPEN_RETRY_MS = 10 };

struct writer writer_for(const struct destination *destination) {
    return (struct writer){.destination = destination, .fd = -1, .file.fd = -1};
}

static void forget_path(struct writer *writer) {
    free(writer->folder);
    free(writer->path);
    writer->folder = writer->path = NULL;
}

void writer_close(struct writer *writer) {
    if (writer->destination->method == WRITE_REPLACE)
        replacement_close(&writer->file);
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

static int open_replacement(struct writer *writer) {
    forget_path(writer);
    writer->folder = existing_folder(writer->destination);
    writer->path = xasprintf("%s%s", writer->folder, basename(writer->destination->path));
    int cause = replacement_open(&writer->file, writer->folder);
    writer->fd = writer->file.fd;
    struct stat old;
    if (cause || stat(writer->path, &old) < 0) return cause;
    /* Only root may give a file away; anyone else keeps at least the permissions. */
    bool same_owner = fchown(writer->fd, old.st_uid, old.st_gid) == 0;
    fchmod(writer->fd, old.st_mode & (same_owner ? ALLPERMS : ACCESSPERMS));
    return 0;
}

static int open_once(struct writer *writer) {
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
static int open_destination(struct writer *writer) {
    int cause = open_once(writer);
    for (int tries = 1; (cause == EMFILE || cause == EINTR) && tries < OPEN_TRIES; tries++) {
        poll(NULL, 0, OPEN_RETRY_MS);
        cause = open_once(writer);
    }
    return cause;
}

int writer_write(struct writer *writer, const char *bytes, size_t size) {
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

int writer_publish(struct writer *writer) {
    int cause = writer_write(writer, "", 0);
    if (cause || !writer->path) return cause;
    cause = replacement_publish(&writer->file, writer->folder, writer->path);
    forget_path(writer);
    return cause;
}
