#include "counters/sim/translator/service/requester.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/proc_status.h"

enum { PROC_PATH_SIZE = 32 };

bool requester_find_file(const struct requester *requester, struct mapping *mapping,
                         struct mapped_file *file) {
    struct task_maps_reader reader;
    bool found = task_maps_find(&reader, requester->tid, requester->address, mapping) &&
                 mapping->start <= requester->address &&
                 mapped_file_find(file, requester->tid, NULL, mapping);
    mapping->path = NULL;
    return found;
}

/* AT_STATX_DONT_SYNC spares a question to the server of whatever other file the link leads to. */
static bool leads_to(int folder, const char *link, const struct stat *status) {
    struct statx found;
    return statx(folder, link, AT_STATX_DONT_SYNC, STATX_INO, &found) == 0 &&
           found.stx_ino == status->st_ino &&
           makedev(found.stx_dev_major, found.stx_dev_minor) == status->st_dev;
}

/* A link in /proc/TID/fd has its descriptor's access mode. A task that is not dumpable hides its
 * descriptors, and may have any. */
static bool has_writable_descriptor(pid_t tid, const struct stat *status) {
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/fd", tid);
    DIR *links = opendir(path);
    if (!links) return errno == EACCES;
    bool found = false;
    struct stat link;
    for (const struct dirent *entry; !found && (entry = readdir(links));)
        found = fstatat(dirfd(links), entry->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
                (link.st_mode & S_IWUSR) && leads_to(dirfd(links), entry->d_name, status);
    closedir(links);
    return found;
}

/* One that is read-only now may yet be made writable. */
static bool has_shared_mapping(pid_t tid, const struct mapping *wanted) {
    struct task_maps_reader reader;
    if (!task_maps_begin(&reader, tid)) return false;
    bool found = false;
    for (struct mapping mapping; !found && task_maps_read(&reader, &mapping);)
        found =
            mapping.shared && mapping.inode == wanted->inode && mapping.device == wanted->device;
    task_maps_end(&reader);
    return found;
}

/* tgkill finds a task in the thread group of its own id only if it is the leader. */
static bool is_leader(pid_t tid) {
    return syscall(SYS_tgkill, tid, tid, 0) == 0 || errno == EPERM;
}

static bool can_write(pid_t tid, const struct mapping *mapping, const struct stat *status) {
    return has_writable_descriptor(tid, status) || has_shared_mapping(tid, mapping);
}

/* A zombie hides its descriptors too, but has none. */
static bool is_live_leader(pid_t tid) {
    struct proc_status status;
    return is_leader(tid) && proc_status_read(tid, &status) && status.state != 'Z';
}

/* execve fails with ETXTBSY while a program has a writer, so that needs no search. A descriptor may
 * pass to a task without a slot during the search, so those come last. */
bool requester_file_has_writer(const struct requester *requester, const struct mapping *mapping,
                               const struct stat *status) {
    const struct exchange_file *exchange = requester->exchange;
    struct file_identity file = file_identity_of(status);
    char program[PROC_PATH_SIZE];
    snprintf(program, sizeof program, "/proc/%d/exe", requester->tid);
    if (!written_files_may_hold(exchange->shared->written_files, &file) ||
        leads_to(AT_FDCWD, program, status))
        return false;
    for (uint32_t slot = 0; slot < LOAD_ACQUIRE(exchange->used_count); slot++) {
        pid_t tid = LOAD_ACQUIRE(exchange->tids[slot]);
        if (tid && (slot == requester->slot || is_leader(tid)) && can_write(tid, mapping, status))
            return true;
    }
    for (size_t i = 0; i < SLOTLESS_TASKS; i++) {
        pid_t tid = LOAD_ACQUIRE(exchange->slotless[i]);
        if (tid && is_live_leader(tid) && can_write(tid, mapping, status)) return true;
    }
    return false;
}
