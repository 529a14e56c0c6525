#include "counters/sim/translator/boot.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "base/file.h"
#include "base/mapped_file.h"
#include "base/task_memory.h"
#include "counters/sim/translator/runtime_image.h"

/* gVisor's /proc/PID/maps has no name for the vDSO, so the auxiliary vector is asked. */
uint64_t boot_vdso_address(pid_t pid) {
    Elf64_auxv_t auxv[64];
    ssize_t size = file_read((char *)auxv, sizeof auxv, "/proc/%d/auxv", pid);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *auxv; i++)
        if (auxv[i].a_type == AT_SYSINFO_EHDR) return auxv[i].a_un.a_val;
    return 0;
}

uint64_t boot_stub_address(pid_t pid) {
    struct task_maps_reader maps;
    struct mapping mapping;
    uint64_t vdso = boot_vdso_address(pid);
    bool mapped = vdso && task_maps_find(&maps, pid, vdso, &mapping) && mapping.start == vdso &&
                  mapping.executable && !mapping.inode;
    return mapped ? mapping.end - BOOT_STUB_ROOM : 0;
}

static bool identify(pid_t pid, const struct mapping *mapping, struct file_identity *identity) {
    struct mapped_file file;
    if (!mapped_file_find(&file, pid, NULL, mapping)) return false;
    *identity = file_identity_of(&file.status);
    return true;
}

/* The runtime asks about any code that does not fit in the list. */
static void add_code(pid_t pid, const struct mapping *mapping, uint64_t file_start, uint64_t vdso,
                     struct boot *boot) {
    bool is_vdso = mapping->start == vdso;
    if (is_vdso) boot->stub_address = mapping->end - BOOT_STUB_ROOM;
    if (boot->region_count == BOOT_REGIONS || (!is_vdso && (!mapping->inode || mapping->writable)))
        return;
    struct code_region *code = &boot->regions[boot->region_count++];
    *code = (struct code_region){
        .start = mapping->start, .end = mapping->end, .file_offset = mapping->file_offset};
    code->from_file = is_vdso || identify(pid, mapping, &code->file);
    code->file_start = is_vdso ? code->start : file_start;
    code->file_end = code->end;
}

static void announce(const struct mapping *mapping, const struct run_settings *settings,
                     const struct sample_sink *sink) {
    if (!sink || settings->sampled_count < 0) return;
    if (mapping->executable)
        sink->mapping(sink->context, mapping);
    else if (mapping->inode && settings->data && sink->data_mapping)
        sink->data_mapping(sink->context, mapping);
}

void boot_announce_mappings(pid_t pid, const struct run_settings *settings,
                            const struct sample_sink *sink) {
    struct task_maps_reader maps;
    if (!task_maps_begin(&maps, pid)) return;
    for (struct mapping mapping; task_maps_read(&maps, &mapping);)
        if (!strstr(mapping.path, "/memfd:papitree-")) announce(&mapping, settings, sink);
    task_maps_end(&maps);
}

static bool read_mappings(pid_t pid, struct boot *boot, const struct run_settings *settings,
                          const struct sample_sink *sink) {
    struct task_maps_reader maps;
    if (!task_maps_begin(&maps, pid)) return false;
    uint64_t inode = 0, file_start = 0, vdso = boot_vdso_address(pid);
    for (struct mapping mapping; task_maps_read(&maps, &mapping);) {
        if (mapping.inode != inode) file_start = mapping.start;
        inode = mapping.inode;
        if (mapping.executable) add_code(pid, &mapping, file_start, vdso, boot);
        struct code_region *last = &boot->regions[MAX(boot->region_count, 1) - 1];
        if (inode && last->file_start == file_start) last->file_end = mapping.end;
        announce(&mapping, settings, sink);
    }
    task_maps_end(&maps);
    return true;
}

void boot_expect_files(struct boot *boot, uint64_t address) {
    boot->message.msg_control = (void *)(address + offsetof(struct boot, rights));
    boot->message.msg_controllen = sizeof boot->rights;
    memset(boot->sockets, -1, sizeof boot->sockets);
    memset(boot->rights.fds, -1, sizeof boot->rights.fds);
}

static bool write_boot(pid_t pid, struct boot *boot, uint64_t address) {
    boot_expect_files(boot, address);
    const struct runtime_entries *entries = runtime_image();
    return task_memory_poke(pid, address, boot, sizeof *boot) &&
           task_memory_poke(pid, boot->stub_address, (const char *)entries + entries->boot_stub,
                            entries->boot_stub_end - entries->boot_stub);
}

bool boot_program(pid_t pid, struct boot *boot, const struct run_settings *settings,
                  const struct sample_sink *sink, struct error *error) {
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, pid, NULL, &registers) != 0)
        return error_set(error, errno, "its registers cannot be read");
    if (!read_mappings(pid, boot, settings, sink))
        return error_set(error, errno, "its mappings cannot be read: %s", strerror(errno));
    if (!boot->stub_address)
        return error_set(error, 0, "it has no vDSO, where the simulator starts");
    boot->entry = registers.rip;
    boot->stack = registers.rsp;

    registers.rbx = (registers.rsp - sizeof *boot) / 16 * 16;
    registers.rip = boot->stub_address;
    if (!write_boot(pid, boot, registers.rbx))
        return error_set(error, errno, "its memory cannot be written: %s", strerror(errno));
    if (ptrace(PTRACE_SETREGS, pid, NULL, &registers) != 0)
        return error_set(error, errno, "its registers cannot be set");
    return true;
}
