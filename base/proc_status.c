#include "base/proc_status.h"

#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/memory.h"

/* Every line that is parsed fits in KEPT_BYTES; the rest of a longer one is skipped. */
enum { CHUNK_BYTES = 4096, KEPT_BYTES = 320 };

#define FIELD(key, member, format)                                                                 \
    { key ":\t", sizeof(key) + 1, offsetof(struct proc_status, member), format }

static const struct field {
    const char *key;
    size_t key_length, offset;
    enum { NAME, LETTER, DECIMAL_32, LAST_PID, FOUR_IDS, DECIMAL_64, HEX_64, ONE_CPU } format;
} fields[] = {
    FIELD("Name", name, NAME),
    FIELD("State", state, LETTER),
    FIELD("Tgid", pid, DECIMAL_32),
    FIELD("PPid", parent, DECIMAL_32),
    FIELD("TracerPid", tracer, DECIMAL_32),
    FIELD("Uid", uids, FOUR_IDS),
    FIELD("Gid", gids, FOUR_IDS),
    FIELD("NStgid", inner_pid, LAST_PID),
    FIELD("VmHWM", peak_rss_kib, DECIMAL_64),
    FIELD("Threads", threads, DECIMAL_32),
    FIELD("SigPnd", own_pending, HEX_64),
    FIELD("ShdPnd", pending, HEX_64),
    FIELD("SigBlk", blocked, HEX_64),
    FIELD("SigIgn", ignored, HEX_64),
    FIELD("SigCgt", caught, HEX_64),
    FIELD("CapEff", capabilities, HEX_64),
    FIELD("Seccomp", seccomp_mode, DECIMAL_32),
    FIELD("Seccomp_filters", seccomp_filters, DECIMAL_32),
    FIELD("Cpus_allowed_list", affinity, ONE_CPU),
    FIELD("voluntary_ctxt_switches", voluntary_switches, DECIMAL_64),
    FIELD("nonvoluntary_ctxt_switches", forced_switches, DECIMAL_64),
};

struct parser {
    struct proc_status *status;
    uint32_t seen; /* bit N: fields[N] */
    char line[KEPT_BYTES + 1];
    size_t length;
};

/* The kernel writes a newline in the name as \n, and a backslash as \\. */
static void unescape_name(const char *text, char *name) {
    for (size_t length = 0; *text && length < TASK_NAME_SIZE - 1; text++) {
        bool escaped = *text == '\\' && text[1];
        text += escaped;
        name[length++] = (char)(escaped && *text == 'n' ? '\n' : *text);
    }
}

static void store(const struct field *field, char *text, void *to) {
    switch (field->format) {
    case NAME: unescape_name(text, to); break;
    case LETTER: *(char *)to = *text; break;
    case DECIMAL_32: *(uint32_t *)to = (uint32_t)strtoul(text, NULL, 10); break;
    case LAST_PID: *(pid_t *)to = (pid_t)strtol(strrchr(text - 1, '\t'), NULL, 10); break;
    case FOUR_IDS:
        for (int i = 0; i < 4; i++) ((uint32_t *)to)[i] = (uint32_t)strtoul(text, &text, 10);
        break;
    case DECIMAL_64: *(uint64_t *)to = strtoull(text, NULL, 10); break;
    case HEX_64: *(uint64_t *)to = strtoull(text, NULL, 16); break;
    case ONE_CPU:
        *(struct affinity *)to =
            (struct affinity){*text && !strpbrk(text, ",-"), (int)strtol(text, NULL, 10)};
        break;
    }
}

static void end_line(struct parser *parser) {
    parser->line[parser->length] = '\0';
    parser->length = 0;
    for (size_t i = 0; i < LENGTH(fields); i++) {
        const struct field *field = &fields[i];
        if (parser->seen >> i & 1 || parser->line[0] != field->key[0] ||
            strncmp(parser->line, field->key, field->key_length) != 0)
            continue;
        store(field, parser->line + field->key_length, (char *)parser->status + field->offset);
        parser->seen |= 1U << i;
        return;
    }
}

static void feed(struct parser *parser, const char *text, const char *end) {
    while (text < end) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t size = MIN((size_t)((newline ? newline : end) - text), KEPT_BYTES - parser->length);
        memcpy(parser->line + parser->length, text, size);
        parser->length += size;
        if (!newline) return;
        end_line(parser);
        text = newline + 1;
    }
}

bool proc_status_parse(int fd, struct proc_status *status) {
    struct parser parser = {.status = status};
    char chunk[CHUNK_BYTES];
    ssize_t size;
    *status = (struct proc_status){0};
    /* The file gives all that is asked for, so a short read is the last. */
    do {
        size = read(fd, chunk, sizeof chunk);
        if (size > 0) feed(&parser, chunk, chunk + size);
    } while (size == sizeof chunk);
    if (size < 0) *status = (struct proc_status){0};
    return size >= 0 && parser.seen != 0;
}

bool proc_status_read(pid_t tid, struct proc_status *status) {
    char path[32] = "/proc/self/status";
    if (tid != PROC_SELF) snprintf(path, sizeof path, "/proc/%d/status", tid);
    *status = (struct proc_status){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return false;
    bool parsed = proc_status_parse(fd, status);
    close(fd);
    return parsed;
}

bool proc_status_has_fault(const struct proc_status *status) {
    const uint64_t faults = 1 << SIGILL | 1 << SIGTRAP | 1 << SIGBUS | 1 << SIGFPE | 1 << SIGSEGV;
    return status->own_pending & ~status->blocked & faults >> 1;
}
