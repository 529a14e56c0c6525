#include "counters/sim/channel/shared_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

size_t shared_file_fit(size_t size) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0) size = MIN(size, limit.rlim_cur);
    return size / SHARED_FILE_ALIGNMENT * SHARED_FILE_ALIGNMENT;
}

static void *map_aligned(int fd, size_t size) {
    char *room =
        mmap(NULL, size + SHARED_FILE_ALIGNMENT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return NULL;
    munmap(room, size + SHARED_FILE_ALIGNMENT);
    char *start = room + (-(uintptr_t)room & (SHARED_FILE_ALIGNMENT - 1));
    void *memory = mmap(start, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, size, MADV_DONTFORK);
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

bool shared_file_create(struct shared_file *file, const char *name, size_t size,
                        enum sharing sharing, struct error *error) {
    /* If a task could truncate the file, papitree and the other tasks would get SIGBUS.
     * F_SEAL_FUTURE_WRITE leaves existing mappings writable, so it is added after ours. */
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL |
                (sharing == OTHERS_READ ? F_SEAL_FUTURE_WRITE : 0);
    *file = (struct shared_file){memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING), NULL, size};
    if (file->fd >= 0 && ftruncate(file->fd, (off_t)size) == 0 &&
        (sharing == ONLY_OTHERS_WRITE || (file->memory = map_aligned(file->fd, size))) &&
        fcntl(file->fd, F_ADD_SEALS, seals) == 0)
        return true;

    error_set(error, errno, "cannot make the simulator's shared memory: %s", strerror(errno));
    if (error->code == ENOMEM)
        error_remedy(error, "raise the limit of `ulimit -v` to 8 GB or more");
    if (error->code == EINVAL && sharing == OTHERS_READ)
        error_remedy(error, "use Linux 5.1 or later, or --sim-engine=valgrind");
    if (file->memory) munmap(file->memory, size);
    if (file->fd >= 0) close(file->fd);
    *file = (struct shared_file){0};
    return false;
}

void shared_file_destroy(struct shared_file *file) {
    if (!file->size) return;
    if (file->memory) munmap(file->memory, file->size);
    close(file->fd);
    *file = (struct shared_file){0};
}
