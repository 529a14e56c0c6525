#include "counters/sim/translator/join/survey.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/mapped_file.h"
#include "base/memory.h"
#include "base/proc_status.h"
#include "base/task_memory.h"
#include "counters/sim/translator/boot.h"
#include "counters/sim/translator/join/borrow.h"
#include "counters/sim/translator/native_reasons.h"
#include "counters/sim/translator/stopped_task.h"

/* What older headers lack. A kernel that lacks one of the requests can't tell. */
#define GET_RSEQ_CONFIGURATION 0x420f
#define GET_USER_DISPATCH_CONFIG 0x4211
#define NOTE_SHADOW_STACK 0x204 /* NT_X86_SHSTK */

enum { USER_CS = 0x33, PAGE_BYTES = 4096 };

static const char *survey_rseq(pid_t tid, struct joined_thread *thread) {
    struct {
        uint64_t area;
        uint32_t size, signature, flags, padding;
    } rseq = {0};
    uint64_t critical_section = 0;
    ptrace(GET_RSEQ_CONFIGURATION, tid, sizeof rseq, &rseq);
    thread->rseq_area = rseq.area;
    if (!rseq.area) return NULL;
    task_memory_read(tid, rseq.area + RSEQ_CS_OFFSET, &critical_section, sizeof critical_section);
    return critical_section || rseq.signature != GLIBC_RSEQ_SIGNATURE ? native_reason(NATIVE_RSEQ)
                                                                      : NULL;
}

/* A filter or a dispatch may be one thread's alone. */
static bool has_calls_watched(pid_t tid, const struct proc_status *theirs) {
    struct proc_status ours;
    uint64_t dispatch[4] = {0};
    ptrace(GET_USER_DISPATCH_CONFIG, tid, sizeof dispatch, dispatch);
    return dispatch[0] || !proc_status_read(PROC_SELF, &ours) ||
           ours.seccomp_mode != theirs->seccomp_mode ||
           ours.seccomp_filters != theirs->seccomp_filters;
}

const char *survey_thread(pid_t tid, struct joined_thread *thread) {
    struct user_regs_struct r;
    uint64_t shadow_stack;
    stopped_task_hide_interruption(tid);
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0 ||
        ptrace(PTRACE_GETSIGMASK, tid, sizeof thread->signal_mask, &thread->signal_mask) != 0)
        return "its registers cannot be read";
    if (r.cs != USER_CS) return "it runs 32-bit code";
    if (r.gs_base || r.gs) return native_reason(NATIVE_GS);
    if (r.eflags & FLAG_TRAP) return native_reason(NATIVE_TRAP_FLAG);
    if (ptrace(PTRACE_GETREGSET, tid, NOTE_SHADOW_STACK,
               &(struct iovec){&shadow_stack, sizeof shadow_stack}) == 0)
        return "it has a shadow stack";
    struct proc_status status;
    bool has_status = proc_status_read(tid, &status);
    if (proc_status_has_fault(&status)) return "it has just faulted";
    if (!has_status || has_calls_watched(tid, &status))
        return "it runs under a seccomp filter or syscall user dispatch";

    thread->call = registers_restart_call(&r);
    for (unsigned gpr = 0; gpr < GPR_COUNT; gpr++) thread->registers[gpr] = *user_register(&r, gpr);
    thread->rip = r.rip;
    thread->flags = r.eflags & ~(uint64_t)FLAG_RESUME;
    thread->fs_base = r.fs_base;
    return survey_rseq(tid, thread);
}

/* Whether every page is still the file's. One that a debugger, a uprobe or the program has written
 * to is anonymous, in memory or in swap. */
static bool is_unchanged(pid_t tid, const struct mapping *mapping) {
    const uint64_t present = 1ULL << 63, swapped = 1ULL << 62, of_file = 1ULL << 61;
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/pagemap", tid);
    size_t pages = (mapping->end - mapping->start) / PAGE_BYTES;
    uint64_t *entries = xcalloc(pages, sizeof *entries);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool unchanged = pread(fd, entries, pages * sizeof *entries,
                           (off_t)(mapping->start / PAGE_BYTES * sizeof *entries)) ==
                     (ssize_t)(pages * sizeof *entries);
    for (size_t i = 0; i < pages; i++)
        unchanged &= !(entries[i] & (present | swapped)) || (entries[i] & of_file);
    if (fd >= 0) close(fd);
    free(entries);
    return unchanged;
}

static struct joined_memory describe(pid_t tid, const struct mapping *mapping, uint64_t vdso) {
    struct joined_memory memory = {
        .code = {.start = mapping->start,
                 .end = mapping->end,
                 .file_offset = mapping->file_offset,
                 .file_start = mapping->start,
                 .file_end = mapping->end},
        .executable = mapping->executable && mapping->readable,
        .shared = mapping->shared,
        .is_segment = strncmp(mapping->path, "/SYSV", strlen("/SYSV")) == 0,
        .device = mapping->device,
        .inode = mapping->inode,
    };
    struct mapped_file file;
    if (mapping->start == vdso) {
        memory.code.from_file = true;
    } else if (memory.executable && mapping->inode && !mapping->writable && !mapping->shared &&
               mapping->end - mapping->start < INT32_MAX &&
               mapped_file_find(&file, tid, NULL, mapping) && S_ISREG(file.status.st_mode) &&
               is_unchanged(tid, mapping)) {
        memory.code.from_file = true;
        memory.code.file = file_identity_of(&file.status);
    }
    return memory;
}

static bool has_proc_mem_open(pid_t tid) {
    char folder[32], link[64];
    bool found = false;
    snprintf(folder, sizeof folder, "/proc/%d/fd", tid);
    DIR *descriptors = opendir(folder);
    for (struct dirent *entry; descriptors && !found && (entry = readdir(descriptors));) {
        ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, link, sizeof link - 1);
        link[length < 0 ? 0 : length] = '\0';
        found = strncmp(link, "/proc/", strlen("/proc/")) == 0 && !strcmp(basename(link), "mem");
    }
    if (descriptors) closedir(descriptors);
    return found;
}

const char *survey_memory(pid_t tid, struct join_block *block) {
    const uint64_t address_end = 1ULL << 47, kernel_start = 1ULL << 63;
    const char *obstacle = has_proc_mem_open(tid) ? native_reason(NATIVE_PROC_MEM) : NULL;
    uint64_t vdso = boot_vdso_address(tid);
    struct task_maps_reader maps;
    if (!task_maps_begin(&maps, tid)) return "its mappings cannot be read";
    size_t count = 0;
    for (struct mapping mapping; task_maps_read(&maps, &mapping) && mapping.start < kernel_start;) {
        if (mapping.end > address_end) obstacle = "it has memory above 47 bits";
        if (strcmp(mapping.path, "[stack]") == 0) block->boot.stack = mapping.end;
        if (mapping.readable) *APPEND(block->memory, count) = describe(tid, &mapping, vdso);
    }
    block->memory_count = count;
    task_maps_end(&maps);
    return obstacle;
}
