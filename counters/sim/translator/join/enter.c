#include "counters/sim/translator/join/enter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/memory.h"
#include "base/task_memory.h"
#include "counters/sim/translator/boot.h"
#include "counters/sim/translator/handover.h"
#include "counters/sim/translator/join/borrow.h"
#include "counters/sim/translator/join/survey.h"
#include "counters/sim/translator/runtime/thread.h"
#include "counters/sim/translator/runtime_image.h"

enum { STACK_SIZE = 64 << 10, PAGE_BYTES = 4096, PLAIN_FLAGS = 0x202 };

/* `block` has papitree's pointers, and `at` is where its copy lies in the process. */
struct setup {
    struct borrowed borrowed;
    struct join_block block;
    uint64_t image, at;
};

#define IN_BLOCK(setup, field) ((setup)->at + offsetof(struct join_block, field))

static size_t threads_size(const struct join_block *block) {
    return block->thread_count * sizeof *block->threads;
}

static uint64_t aligned(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

static bool write_block(const struct setup *setup) {
    struct join_block copy = setup->block;
    uint64_t threads = setup->at + sizeof copy, memory = threads + threads_size(&copy);
    copy.threads = (struct joined_thread *)threads;
    copy.memory = (struct joined_memory *)memory;
    boot_expect_files(&copy.boot, IN_BLOCK(setup, boot));
    pid_t tid = setup->borrowed.tid;
    return task_memory_write(tid, setup->at, &copy, sizeof copy) &&
           task_memory_write(tid, threads, setup->block.threads, threads_size(&copy)) &&
           task_memory_write(tid, memory, setup->block.memory,
                             copy.memory_count * sizeof *copy.memory);
}

/* Returns the runtime's descriptor, or minus errno. The other two stay in the block. */
static long receive_files(struct setup *setup, const struct compartment *compartment) {
    struct borrowed *borrowed = &setup->borrowed;
    int sockets[2], fd = -1;
    long result = BORROWED_SYSCALL(borrowed, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0,
                                   IN_BLOCK(setup, boot.sockets));
    if (result < 0) return result;
    if (task_memory_read(borrowed->tid, IN_BLOCK(setup, boot.sockets), sockets, sizeof sockets) !=
        sizeof sockets)
        return -ESRCH;
    handover_send(borrowed->tid, sockets[1], compartment);
    result = BORROWED_SYSCALL(borrowed, SYS_recvmsg, (uint64_t)sockets[0],
                              IN_BLOCK(setup, boot.message), MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    for (int i = 0; i < 2; i++) BORROWED_SYSCALL(borrowed, SYS_close, (uint64_t)sockets[i]);
    task_memory_read(borrowed->tid, IN_BLOCK(setup, boot.rights.fds[BOOT_RUNTIME]), &fd, sizeof fd);
    return result < 0 ? result : fd < 0 ? -EMFILE : fd;
}

/* Those that the runtime has not taken. */
static void close_files(struct setup *setup) {
    int fds[BOOT_FILES] = {-1, -1, -1};
    task_memory_read(setup->borrowed.tid, IN_BLOCK(setup, boot.rights.fds), fds, sizeof fds);
    for (int file = BOOT_CACHE; file < BOOT_FILES; file++)
        if (fds[file] >= 0) BORROWED_SYSCALL(&setup->borrowed, SYS_close, (uint64_t)fds[file]);
}

/* 0, or minus errno. */
static long map_runtime(struct setup *setup, const struct compartment *compartment) {
    struct borrowed *borrowed = &setup->borrowed;
    long fd = setup->block.boot.receives
                  ? receive_files(setup, compartment)
                  : BORROWED_SYSCALL(borrowed, SYS_open, IN_BLOCK(setup, boot.paths[BOOT_RUNTIME]),
                                     O_RDONLY | O_CLOEXEC);
    if (fd < 0) return fd;
    long result =
        BORROWED_SYSCALL(borrowed, SYS_mmap, setup->image + IMAGE_RUNTIME, runtime_image_size(),
                         PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, (uint64_t)fd);
    BORROWED_SYSCALL(borrowed, SYS_close, (uint64_t)fd);
    return result < 0 ? result : 0;
}

static long start_runtime(struct setup *setup, const struct compartment *compartment,
                          uint64_t block_size) {
    struct join_block *block = &setup->block;
    long result = BORROWED_SYSCALL(&setup->borrowed, SYS_mprotect, setup->at - STACK_SIZE,
                                   STACK_SIZE + block_size, PROT_READ | PROT_WRITE);
    if (result < 0) return result;
    if (!write_block(setup)) return -errno;
    result = map_runtime(setup, compartment);
    setup->borrowed.undo_size = 0; /* from here on, a sweep can find the runtime */
    if (result == 0) {
        borrowed_call(&setup->borrowed, setup->image + IMAGE_RUNTIME, runtime_image()->join_prepare,
                      setup->at, setup->at);
        task_memory_read(setup->borrowed.tid, setup->at + sizeof *block, block->threads,
                         threads_size(block));
        if (setup->borrowed.disturbed || !block->threads[0].thread) result = -ENOMEM;
    }
    close_files(setup);
    return result;
}

/* After mlockall(MCL_FUTURE) every new mapping is locked, and madvise then refuses to discard it.
 */
static bool set_up(struct setup *setup, const struct compartment *compartment,
                   struct error *error) {
    struct join_block *block = &setup->block;
    uint64_t block_size =
        aligned(sizeof *block + threads_size(block) + block->memory_count * sizeof *block->memory,
                PAGE_BYTES);
    uint64_t size = block->boot.reservation_size += STACK_SIZE + block_size;
    setup->borrowed.undo_size = size;
    long result = BORROWED_SYSCALL(&setup->borrowed, SYS_mmap, 0, size, PROT_NONE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, UINT64_MAX);
    bool locks_memory = result == -EAGAIN;
    if (result >= 0) {
        block->reservation = setup->borrowed.undo_start = (uint64_t)result;
        setup->image = aligned(block->reservation, IMAGE_ALIGNMENT);
        setup->at = block->reservation + size - block_size;
        result = BORROWED_SYSCALL(&setup->borrowed, SYS_madvise, setup->image, PAGE_BYTES,
                                  MADV_DONTNEED);
        locks_memory = result == -EINVAL;
        if (result == 0) result = start_runtime(setup, compartment, block_size);
        if (result < 0) BORROWED_SYSCALL(&setup->borrowed, SYS_munmap, block->reservation, size);
    }
    if (setup->borrowed.disturbed) return error_set(error, 0, "it was stopped or killed meanwhile");
    if (locks_memory) return error_set(error, 0, "it has called mlockall");
    return result == 0 || error_set(error, 0, "the simulator could not be mapped in it: %s",
                                    strerror((int)-result));
}

static const char *survey(struct join_block *block, const pid_t *tids, uint64_t stub) {
    if (!stub) return "it has no vDSO, where the simulator starts";
    for (uint64_t i = 0; i < block->thread_count; i++) {
        const char *obstacle = survey_thread(tids[i], &block->threads[i]);
        if (obstacle) return obstacle;
        if (block->threads[i].rip - stub < BOOT_STUB_ROOM) return "it is still leaving a papitree";
    }
    return survey_memory(tids[0], block);
}

bool entrance_open(struct entrance *entrance, const pid_t *tids, size_t thread_count,
                   const struct boot *boot, const struct compartment *compartment,
                   struct error *error) {
    struct setup setup = {.block = {.boot = *boot,
                                    .thread_count = thread_count,
                                    .threads = xcalloc(thread_count, sizeof *setup.block.threads)}};
    uint64_t stub = boot_stub_address(tids[0]);
    const char *obstacle = survey(&setup.block, tids, stub);
    bool opened = false;
    if (obstacle) {
        error_set(error, 0, "%s", obstacle);
    } else if (!borrow_begin(&setup.borrowed, tids[0], stub)) {
        error_set(error, 0, "its memory cannot be written: %s", strerror(errno));
    } else {
        opened = set_up(&setup, compartment, error);
        borrow_end(&setup.borrowed);
        if (opened && setup.borrowed.disturbed)
            opened = error_set(error, 0, "it was stopped or killed meanwhile");
    }
    free(setup.block.memory);
    *entrance = (struct entrance){.tids = xcalloc(thread_count, sizeof *tids),
                                  .threads = setup.block.threads,
                                  .thread_count = thread_count,
                                  .image = setup.image};
    memcpy(entrance->tids, tids, thread_count * sizeof *tids);
    if (!opened) entrance_close(entrance);
    return opened;
}

bool entrance_awaits(const struct entrance *entrance, pid_t tid) {
    return entrance->tids && entrance->tids[entrance->sent_count] == tid;
}

/* The registers are set before the mask, so that the thread would undo that. */
static bool redirect(pid_t tid, uint64_t image, uint64_t thread, uint64_t ticket) {
    struct user_regs_struct registers;
    uint64_t all_signals = UINT64_MAX;
    if (!task_memory_write(tid, thread + offsetof(struct thread, joining.ticket), &ticket,
                           sizeof ticket) ||
        ptrace(PTRACE_GETREGS, tid, NULL, &registers) != 0)
        return false;
    registers.rip = image + IMAGE_RUNTIME + runtime_image()->join_enter;
    registers.rsp = registers.rdi = thread;
    registers.eflags = PLAIN_FLAGS;
    registers.orig_rax = UINT64_MAX;
    return ptrace(PTRACE_SETREGS, tid, NULL, &registers) == 0 &&
           ptrace(PTRACE_SETSIGMASK, tid, sizeof all_signals, &all_signals) == 0;
}

bool entrance_send(struct entrance *entrance, uint64_t ticket, struct error *error) {
    size_t index = entrance->sent_count++;
    pid_t tid = entrance->tids[index];
    bool last = entrance->sent_count == entrance->thread_count;
    bool sent = redirect(tid, entrance->image, entrance->threads[index].thread, ticket) &&
                (!last || task_memory_write(tid,
                                            entrance->image + IMAGE_PROCESS +
                                                offsetof(struct process, joining.admitted),
                                            &(bool){true}, sizeof(bool)));
    if (!sent) error_set(error, errno, "its registers cannot be set");
    if (last || !sent) entrance_close(entrance);
    return sent;
}

void entrance_close(struct entrance *entrance) {
    free(entrance->tids);
    free(entrance->threads);
    *entrance = (struct entrance){0};
}
