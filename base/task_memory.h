/* Reads and writes a task's memory, by the fastest way that the kernel allows: process_vm_readv and
 * process_vm_writev, which some containers forbid; then /proc/TID/mem; then ptrace, which works
 * only on a stopped task and from the thread that traces it. A failure sets errno. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

/* Each returns how many bytes it read: it stops at the first page that the task could not read. The
 * second fills several buffers in turn. */
size_t task_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size);
size_t task_memory_scatter(pid_t tid, uint64_t address, const struct iovec *buffers, size_t count);

/* Fails on a read-only page, unless process_vm_writev is forbidden. */
bool task_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* As a debugger does: these pass a page's protection, and grow the stack to reach an address. */
bool task_memory_peek(pid_t tid, uint64_t address, void *bytes, size_t size);
bool task_memory_poke(pid_t tid, uint64_t address, const void *bytes, size_t size);
