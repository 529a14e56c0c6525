#include "base/mapped_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

struct file_number {
    uint64_t device, inode;
};

static bool is_same_version(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
           one->st_ctim.tv_sec == other->st_ctim.tv_sec &&
           one->st_ctim.tv_nsec == other->st_ctim.tv_nsec;
}

/* The path is the task's to choose, and opening a device or a FIFO can have effects, unless it is
 * with O_PATH. */
int mapped_file_open(const struct mapped_file *file) {
    int handle = open(file->path, O_PATH | O_CLOEXEC), fd = -1;
    if (handle < 0) return -1;
    struct stat status;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", handle);
    if (fstat(handle, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_dev == file->status.st_dev && status.st_ino == file->status.st_ino)
        fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    close(handle);
    return fd;
}

/* /proc/TID/maps and perf don't always number a file as stat does. On btrfs stat gives each
 * subvolume a device of its own, and on overlayfs before Linux 6.8 they show the file of the layer
 * beneath. So papitree maps the file itself, and reads the numbers in its own maps. */
static struct file_number number_when_mapped(const struct mapped_file *file) {
    struct file_number number = {0};
    int fd = mapped_file_open(file);
    if (fd < 0) return number;
    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    close(fd);
    if (page == MAP_FAILED) return number;
    struct task_maps_reader reader;
    struct mapping own;
    if (task_maps_find(&reader, getpid(), (uintptr_t)page, &own))
        number = (struct file_number){own.device, own.inode};
    munmap(page, 1);
    return number;
}

/* On those file systems, every exec asks about the same few files. */
static struct file_number cached_number_when_mapped(const struct mapped_file *file) {
    enum { CACHED_FILES = 61 };
    static _Thread_local struct cached_file {
        struct stat status;
        struct file_number number;
    } cache[CACHED_FILES];
    struct cached_file *cached = &cache[file->status.st_ino % CACHED_FILES];
    if (!cached->number.inode || !is_same_version(&cached->status, &file->status))
        *cached = (struct cached_file){file->status, number_when_mapped(file)};
    return cached->number;
}

static bool has_number(const struct mapping *mapping, struct file_number number) {
    return mapping->inode == number.inode && (!mapping->device || mapping->device == number.device);
}

static bool is_regular(struct mapped_file *file) {
    return stat(file->path, &file->status) == 0 && S_ISREG(file->status.st_mode);
}

static bool stat_agrees(const struct mapped_file *file, const struct mapping *mapping) {
    return has_number(mapping, (struct file_number){file->status.st_dev, file->status.st_ino});
}

__attribute__((format(printf, 3, 4))) static bool
is_at(struct mapped_file *file, const struct mapping *mapping, const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(file->path, sizeof file->path, path_format, arguments);
    va_end(arguments);
    return is_regular(file) &&
           (stat_agrees(file, mapping) || has_number(mapping, cached_number_when_mapped(file)));
}

static bool is_open_in_task(struct mapped_file *file, pid_t tid, const struct mapping *mapping) {
    char folder[32];
    snprintf(folder, sizeof folder, "/proc/%d/fd", tid);
    DIR *entries = opendir(folder);
    if (!entries) return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(entries));)
        found = is_at(file, mapping, "%s/%s", folder, entry->d_name);
    closedir(entries);
    return found;
}

/* /proc gives a path from papitree's root where it can; perf and the simulator give it from the
 * task's. The task's root is tried first because a btrfs snapshot repeats its origin's numbers. */
bool mapped_file_find(struct mapped_file *file, pid_t tid, const char *root,
                      const struct mapping *mapping) {
    const char *path = mapping->path;
    if (!mapping->inode || path[0] != '/') return false;
    snprintf(file->path, sizeof file->path, "%s", path);
    if (mapping->device && is_regular(file) && stat_agrees(file, mapping)) return true;
    return is_at(file, mapping, "/proc/%d/root%s", tid, path) ||
           (root && is_at(file, mapping, "%s%s", root, path)) || is_at(file, mapping, "%s", path) ||
           is_at(file, mapping, "/proc/%d/exe", tid) ||
           is_at(file, mapping, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start,
                 mapping->end) ||
           is_open_in_task(file, tid, mapping);
}
