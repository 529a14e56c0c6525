#include "tracer/cli/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"

enum { MOST_LINKS = 40 };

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

/* rename(2) needs a writable folder. It fails on another user's file in a sticky folder, and on a
 * file that is bind-mounted. */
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

/* The functions that return an int give 0 or an errno value. */
static int choose_standard(struct destination *destination, FILE *stream) {
    int flags = fcntl(fileno(stream), F_GETFL);
    if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) return EBADF;
    destination->method = WRITE_STANDARD;
    destination->standard = stream;
    destination->exists = fstat(fileno(stream), &destination->identity) == 0;
    return 0;
}

static bool is_same_as(const struct destination *destination, FILE *stream) {
    struct stat status;
    if (S_ISCHR(destination->identity.st_mode) && !isatty(fileno(stream))) return false;
    return fstat(fileno(stream), &status) == 0 && same_file(&status, &destination->identity);
}

static int choose_for_existing(struct destination *destination) {
    mode_t mode = destination->identity.st_mode;
    if (S_ISDIR(mode)) return EISDIR;
    if (is_same_as(destination, stdout)) return choose_standard(destination, stdout);
    if (is_same_as(destination, stderr)) return choose_standard(destination, stderr);
    if (S_ISSOCK(mode)) return ENXIO;
    if (!may(destination->path, W_OK)) return errno;
    if (!S_ISREG(mode) || is_in_proc(destination->folder))
        destination->method = WRITE_APPEND;
    else if (!can_replace(destination))
        destination->method = WRITE_OVERWRITE;
    return destination->method == WRITE_REPLACE ? writer_try_new_file(destination->folder) : 0;
}

static int choose_method(struct destination *destination) {
    if (strcmp(destination->name, "-") == 0) return choose_standard(destination, stdout);
    if (strcmp(destination->name, "/dev/stderr") == 0) return choose_standard(destination, stderr);
    follow_links(destination);
    destination->full_folder = realpath(destination->folder, NULL);
    destination->exists = stat(destination->path, &destination->identity) == 0;
    if (destination->exists) return choose_for_existing(destination);
    if (errno != ENOENT || stat(destination->folder, &destination->identity) < 0) return errno;
    return *basename(destination->path) ? writer_try_new_file(destination->folder) : ENOENT;
}

bool destination_error(const struct destination *destination, int code, const char *reason,
                       struct error *error) {
    const char *name = strcmp(destination->name, "-") ? destination->name : "to standard output";
    return error_set(error, code, "cannot write %.400s: %s", name, reason);
}

static void explain_missing_folder(const struct destination *destination, struct error *error) {
    if (destination->name[0] == '~')
        error_remedy(error, "the shell leaves a ~ as it is after = or in quotes: put a space "
                            "before it, or write $HOME");
    else
        error_remedy(error, "make the folder %.400s first", destination->folder);
}

struct destination *destination_create(const char *name, struct error *error) {
    struct destination *destination = xcalloc(1, sizeof *destination);
    destination->name = xstrdup(name);
    set_path(destination, xstrdup(name));
    int cause = choose_method(destination);
    if (!cause) return destination;
    destination_error(destination, cause, strerror(cause), error);
    if (cause == ENOENT && !may(destination->folder, F_OK))
        explain_missing_folder(destination, error);
    destination_destroy(destination);
    return NULL;
}

void destination_destroy(struct destination *destination) {
    if (!destination) return;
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
    return destination->method == WRITE_REPLACE || destination->method == WRITE_OVERWRITE;
}
