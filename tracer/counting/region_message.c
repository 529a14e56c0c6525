#include "tracer/counting/region_message.h"

#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>

#include "base/task_maps.h"
#include "base/task_memory.h"
#include "include/papitree_region.h"
#include "tracer/proc.h"

enum { SCAN_WORDS = 8192, MOST_SCANNED_BYTES = 64 << 20 };

static bool write_word(pid_t tid, uint64_t address, uint64_t word) {
    return task_memory_write(tid, address, &word, sizeof word);
}

static void read_name(pid_t tid, uint64_t address, char *name) {
    size_t size = task_memory_read(tid, address, name, MAX_REGION_NAME + 1);
    name[proc_text_cut(name, strnlen(name, size), MAX_REGION_NAME)] = '\0';
    if (!*name) snprintf(name, MAX_REGION_NAME, "(unnamed)");
}

void region_message_take(pid_t tid, int signal, struct region_message *message) {
    siginfo_t info;
    message->kind = MESSAGE_NONE;
    if ((signal != SIGURG && signal != SIGWINCH) ||
        ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || info.si_code != SI_QUEUE ||
        info.si_errno != PAPITREE_REGION_MAGIC)
        return;

    struct papitree_region_message sent;
    uint64_t address = (uintptr_t)info.si_ptr;
    message->kind = MESSAGE_UNREADABLE;
    if (task_memory_read(tid, address, &sent, sizeof sent) != sizeof sent ||
        sent.magic != PAPITREE_REGION_MAGIC ||
        (sent.kind != PAPITREE_REGION_BEGIN && sent.kind != PAPITREE_REGION_END) ||
        !write_word(tid, address + offsetof(struct papitree_region_message, answered), 1))
        return;
    message->kind = sent.kind == PAPITREE_REGION_BEGIN ? MESSAGE_BEGIN : MESSAGE_END;
    read_name(tid, (uintptr_t)sent.name, message->name);
}

/* Looks for struct papitree_region_switch: the magic number, its own address, and 1 while it is
 * off. */
static void switch_on_within(pid_t tid, uint64_t start, uint64_t end) {
    uint64_t words[SCAN_WORDS];
    for (uint64_t at = start; at < end; at += sizeof words - 2 * sizeof *words) {
        size_t count =
            task_memory_read(tid, at, words, MIN(sizeof words, end - at)) / sizeof *words;
        for (size_t i = 0; i + 2 < count; i++) {
            uint64_t address = at + i * sizeof *words;
            if (words[i] == PAPITREE_REGION_MAGIC && words[i + 1] == address && words[i + 2] == 1)
                write_word(tid, address + offsetof(struct papitree_region_switch, off), 0);
        }
    }
}

/* The switches are in .data: a private, writable mapping that follows its file's code. */
void region_messages_switch_on(pid_t tid) {
    struct task_maps_reader maps;
    uint64_t code_inode = 0;
    if (!task_maps_begin(&maps, tid)) return;
    for (struct mapping mapping; task_maps_read(&maps, &mapping);) {
        if (mapping.inode == 0) continue;
        if (mapping.executable)
            code_inode = mapping.inode;
        else if (mapping.inode == code_inode && mapping.writable && !mapping.shared)
            switch_on_within(tid, mapping.start,
                             MIN(mapping.end, mapping.start + MOST_SCANNED_BYTES));
    }
    task_maps_end(&maps);
}
