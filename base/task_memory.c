#include "base/task_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum direction { FROM_TASK, TO_TASK };

static bool is_forbidden(ssize_t result) {
    return result < 0 && (errno == EPERM || errno == ENOSYS);
}

static size_t copy_by_proc(pid_t tid, uint64_t address, char *bytes, size_t size,
                           enum direction direction) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int fd = open(path, (direction == TO_TASK ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
    if (fd < 0) return 0;
    ssize_t copied = direction == TO_TASK ? pwrite(fd, bytes, size, (off_t)address)
                                          : pread(fd, bytes, size, (off_t)address);
    close(fd);
    return copied > 0 ? (size_t)copied : 0;
}

/* By aligned words, since those never reach into the next page. */
static size_t copy_by_ptrace(pid_t tid, uint64_t address, char *bytes, size_t size,
                             enum direction direction) {
    size_t done = 0;
    while (done < size) {
        long word = 0;
        size_t skipped = (address + done) % sizeof word;
        size_t part = MIN(sizeof word - skipped, size - done);
        uint64_t aligned = address + done - skipped;
        errno = 0;
        if (direction == FROM_TASK || part < sizeof word)
            word = ptrace(PTRACE_PEEKDATA, tid, aligned, NULL);
        if (errno) break;
        if (direction == FROM_TASK) {
            memcpy(bytes + done, (char *)&word + skipped, part);
        } else {
            memcpy((char *)&word + skipped, bytes + done, part);
            if (ptrace(PTRACE_POKEDATA, tid, aligned, word) != 0) break;
        }
        done += part;
    }
    return done;
}

/* With proc_mem.force_override=never (Linux 6.12), /proc/TID/mem obeys a page's protection. */
static size_t copy_by_force(pid_t tid, uint64_t address, char *bytes, size_t size,
                            enum direction direction) {
    size_t done = copy_by_proc(tid, address, bytes, size, direction);
    return done + copy_by_ptrace(tid, address + done, bytes + done, size - done, direction);
}

size_t task_memory_scatter(pid_t tid, uint64_t address, const struct iovec *buffers, size_t count) {
    struct iovec there = {(void *)(uintptr_t)address, 0};
    for (size_t i = 0; i < count; i++) there.iov_len += buffers[i].iov_len;
    ssize_t copied = process_vm_readv(tid, buffers, count, &there, 1, 0);
    if (!is_forbidden(copied)) return copied > 0 ? (size_t)copied : 0;

    size_t done = 0;
    for (const struct iovec *buffer = buffers; buffer < buffers + count; buffer++) {
        size_t part =
            copy_by_force(tid, address + done, buffer->iov_base, buffer->iov_len, FROM_TASK);
        done += part;
        if (part < buffer->iov_len) break;
    }
    return done;
}

size_t task_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size) {
    return task_memory_scatter(tid, address, &(struct iovec){bytes, size}, 1);
}

bool task_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size) {
    struct iovec here = {(void *)bytes, size}, there = {(void *)(uintptr_t)address, size};
    ssize_t copied = process_vm_writev(tid, &here, 1, &there, 1, 0);
    if (is_forbidden(copied)) return task_memory_poke(tid, address, bytes, size);
    if (copied >= 0) errno = EFAULT;
    return copied == (ssize_t)size;
}

bool task_memory_peek(pid_t tid, uint64_t address, void *bytes, size_t size) {
    return task_memory_read(tid, address, bytes, size) == size ||
           copy_by_force(tid, address, bytes, size, FROM_TASK) == size;
}

bool task_memory_poke(pid_t tid, uint64_t address, const void *bytes, size_t size) {
    struct iovec here = {(void *)bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_writev(tid, &here, 1, &there, 1, 0) == (ssize_t)size ||
           copy_by_force(tid, address, here.iov_base, size, TO_TASK) == size;
}
