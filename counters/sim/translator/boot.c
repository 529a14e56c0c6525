#include "counters/sim/translator/boot.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/user.h>
#include <unistd.h>

#include "counters/sim/translator/runtime_image.h"
#include "counters/sim/translator/task_memory.h"

/* The vDSO's image ends with its section headers, which nothing reads before the stub is gone. */
enum { STUB_ROOM = 256 };

_Static_assert(sizeof(struct boot) < BOOT_SCRATCH_SIZE / 2, "start-up needs the rest as a stack");

/* A program that has been deleted, or runs from a memfd, can be found only by its link. */
static bool identify(pid_t pid, const struct task_mapping *mapping, struct file_identity *file) {
    char link[32];
    struct stat status;
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    if (stat(mapping->path, &status) != 0 &&
        (stat(link, &status) != 0 || status.st_ino != mapping->inode))
        return false;
    *file = file_identity_of(&status);
    return true;
}

/* The runtime asks about any code that does not fit in the list. */
static void add_code(pid_t pid, const struct task_mapping *mapping, uint64_t file_start,
                     struct boot *boot) {
    bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
    if (is_vdso) boot->stub_address = mapping->end - STUB_ROOM;
    if (boot->region_count == BOOT_REGIONS || (!is_vdso && (!mapping->inode || mapping->writable)))
        return;
    struct code_region *code = &boot->regions[boot->region_count++];
    *code = (struct code_region){
        .start = mapping->start, .end = mapping->end, .file_offset = mapping->file_offset};
    code->from_file = is_vdso || identify(pid, mapping, &code->file);
    code->file_start = is_vdso ? code->start : file_start;
    code->file_end = code->end;
}

static void pass_on(const struct task_mapping *mapping, const struct run_settings *settings,
                    const struct sample_sink *sink) {
    struct mapping passed = {mapping->start, mapping->end, mapping->file_offset,
                             *mapping->path ? mapping->path : "//anon", mapping->inode};
    if (!sink || settings->sampled_count < 0) return;
    if (mapping->executable)
        sink->mapping(sink->context, &passed);
    else if (mapping->inode && settings->data && sink->data_mapping)
        sink->data_mapping(sink->context, &passed);
}

void boot_announce_mappings(pid_t pid, const struct run_settings *settings,
                            const struct sample_sink *sink) {
    struct task_maps maps;
    if (!task_maps_open(&maps, pid)) return;
    for (struct task_mapping mapping; task_maps_next(&maps, &mapping);)
        if (!strstr(mapping.path, "/memfd:papitree-")) pass_on(&mapping, settings, sink);
    task_maps_close(&maps);
}

static bool read_mappings(pid_t pid, struct boot *boot, const struct run_settings *settings,
                          const struct sample_sink *sink) {
    struct task_maps maps;
    if (!task_maps_open(&maps, pid)) return false;
    uint64_t inode = 0, file_start = 0;
    for (struct task_mapping mapping; task_maps_next(&maps, &mapping);) {
        if (mapping.inode != inode) file_start = mapping.start;
        inode = mapping.inode;
        if (mapping.executable) add_code(pid, &mapping, file_start, boot);
        struct code_region *last = &boot->regions[MAX(boot->region_count, 1) - 1];
        if (inode && last->file_start == file_start) last->file_end = mapping.end;
        pass_on(&mapping, settings, sink);
    }
    task_maps_close(&maps);
    return true;
}

static bool write_boot(pid_t pid, const struct boot *boot, uint64_t address) {
    const struct runtime_entries *entries = runtime_image();
    ssize_t stub_size = entries->boot_stub_end - entries->boot_stub;
    int memory = task_memory_open(pid);
    if (memory < 0) return false;
    bool written = pwrite(memory, boot, sizeof *boot, (off_t)address) == sizeof *boot &&
                   pwrite(memory, (const char *)entries + entries->boot_stub, (size_t)stub_size,
                          (off_t)boot->stub_address) == stub_size;
    close(memory);
    return written;
}

bool boot_program(pid_t pid, struct boot *boot, const struct run_settings *settings,
                  const struct sample_sink *sink, struct error *error) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, pid, NULL, &registers) != 0)
        return error_set(error, errno, "its registers cannot be read");
    if (!read_mappings(pid, boot, settings, sink))
        return error_set(error, 0, "its memory is closed to papitree");
    if (!boot->stub_address)
        return error_set(error, 0, "it has no vDSO, where the simulator starts");
    boot->entry = registers.rip;
    boot->stack = registers.rsp;

    registers.rbx = (registers.rsp - sizeof *boot) / 16 * 16;
    registers.rip = boot->stub_address;
    if (!write_boot(pid, boot, registers.rbx))
        return error_set(error, 0, "its memory is closed to papitree");
    if (ptrace(PTRACE_SETREGS, pid, NULL, &registers) != 0)
        return error_set(error, errno, "its registers cannot be set");
    return true;
}
