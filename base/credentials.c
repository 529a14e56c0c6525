#include "base/credentials.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/magic.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_status.h"

static bool stat_entry(pid_t pid, const char *entry, struct stat *status) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, entry);
    return stat(path, status) == 0;
}

/* Under gVisor the files in /proc/PID/ns are not nsfs's, and each has an inode of its own. */
static bool inodes_name_namespaces(void) {
    static int answer = -1;
    struct statfs system;
    if (answer < 0)
        answer = statfs("/proc/self/ns/mnt", &system) == 0 && system.f_type == NSFS_MAGIC;
    return answer;
}

static ino_t namespace_of(pid_t pid, const char *entry) {
    struct stat status;
    return inodes_name_namespaces() && stat_entry(pid, entry, &status) ? status.st_ino : 0;
}

bool credentials_read(pid_t pid, struct credentials *credentials) {
    struct proc_status status;
    struct stat root = {0};
    bool known = proc_status_read(pid, &status) && stat_entry(pid, "root", &root);
    *credentials = (struct credentials){
        .pid = pid,
        .user = status.uids[1],
        .group = status.gids[1],
        .capabilities = status.capabilities,
        .seccomp_mode = status.seccomp_mode,
        .seccomp_filters = status.seccomp_filters,
        .user_namespace = namespace_of(pid, "ns/user"),
        .pid_namespace = namespace_of(pid, "ns/pid"),
        .mount_namespace = namespace_of(pid, "ns/mnt"),
        .root_device = root.st_dev,
        .root_inode = root.st_ino,
    };
    return known;
}

enum credentials_difference credentials_compare(const struct credentials *one,
                                                const struct credentials *other) {
    if (one->user != other->user) return OTHER_USER;
    if (one->group != other->group) return OTHER_GROUP;
    if (one->user_namespace != other->user_namespace || one->pid_namespace != other->pid_namespace)
        return OTHER_NAMESPACE;
    if (one->capabilities != other->capabilities) return OTHER_CAPABILITIES;
    if (one->root_device != other->root_device || one->root_inode != other->root_inode)
        return OTHER_ROOT;
    return SAME_CREDENTIALS;
}

/* Who made the outermost of the user namespaces between the task and us. With that effective uid a
 * thread has every capability in there, which it needs to read the task's maps. */
static uid_t namespace_owner(const struct credentials *ours, const struct credentials *theirs) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/ns/user", theirs->pid);
    uid_t owner = theirs->user;
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    while (fd >= 0 && fstat(fd, &status) == 0 && status.st_ino != ours->user_namespace) {
        ioctl(fd, NS_GET_OWNER_UID, &owner);
        int parent = ioctl(fd, NS_GET_PARENT);
        close(fd);
        fd = parent;
    }
    if (fd >= 0) close(fd);
    return owner;
}

static bool set_capabilities(uint64_t set) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    uint32_t low = (uint32_t)set, high = (uint32_t)(set >> 32);
    struct __user_cap_data_struct halves[] = {{low, low, 0}, {high, high, 0}};
    return syscall(SYS_capset, &header, halves) == 0;
}

/* By raw system calls, because glibc's wrappers change every thread. The real and saved uids stay,
 * so that the other user can neither signal nor trace the thread. */
bool credentials_adopt(const struct credentials *ours, const struct credentials *theirs) {
    bool same_namespace = ours->user_namespace == theirs->user_namespace;
    if (ours->user != theirs->user || ours->group != theirs->group) {
        syscall(SYS_setgroups, 0, NULL);
        syscall(SYS_setfsgid, theirs->group);
        syscall(SYS_setresuid, -1, same_namespace ? theirs->user : namespace_owner(ours, theirs),
                -1);
        set_capabilities(ours->capabilities); /* which leaving uid 0 has cleared */
        syscall(SYS_setfsuid, theirs->user);
    }
    return set_capabilities(same_namespace ? ours->capabilities & theirs->capabilities : 0);
}
