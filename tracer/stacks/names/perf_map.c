#include "tracer/stacks/names/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/proc_status.h"

enum {
    LINE_BYTES = 4096, /* a longer name is cut */
    MAX_FILE_BYTES = 1 << 30,
    MTIME_LAG_NS = 20 * 1000 * 1000, /* a file's time is that of the last timer tick */
};

static bool read_line(FILE *map, char *line) {
    char *last = &line[LINE_BYTES - 2];
    *last = '\n';
    if (!fgets_unlocked(line, LINE_BYTES, map)) return false;
    if (*last != '\n' && *last != '\0')
        for (int next = 0; next != '\n' && next != EOF;) next = getc_unlocked(map);
    for (size_t length = strlen(line); length && isspace((unsigned char)line[length - 1]);)
        line[--length] = '\0';
    return true;
}

/* The JVM writes 0x before its numbers. Moves past the blanks that must follow. */
static bool parse_number(char **at, uint64_t *number) {
    if (!isxdigit((unsigned char)**at)) return false;
    errno = 0;
    *number = strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return errno == 0 && blanks > 0;
}

size_t perf_map_parse(struct run *run, FILE *map, const struct queries *queries) {
    size_t malformed = 0;
    for (char line[LINE_BYTES]; read_line(map, line);) {
        char *at = line + strspn(line, " \t");
        uint64_t start, size;
        if (!*at) continue;
        if (!parse_number(&at, &start) || !parse_number(&at, &size) || start + size < start) {
            malformed++;
            continue;
        }
        size_t first = queries_from(queries, start), end = queries_from(queries, start + size);
        const char *name = first < end ? run_text(run, at) : NULL;
        for (size_t i = first; i < end; i++) queries->items[i].location->frame.function = name;
    }
    return malformed;
}

struct perf_map_writer perf_map_writer_of(pid_t pid) {
    struct proc_status status;
    if (!proc_status_read(pid, &status))
        return (struct perf_map_writer){.pid = pid, .uid = geteuid()};
    return (struct perf_map_writer){.pid = status.inner_pid ? status.inner_pid : pid,
                                    .uid = status.uids[1]};
}

/* Anyone may write to /tmp, and pids repeat. */
static const char *reason_to_ignore(int fd, const struct perf_map_writer *writer) {
    struct stat status;
    if (fstat(fd, &status) != 0) return strerror(errno);
    if (status.st_uid != writer->uid && status.st_uid != 0) return "it belongs to another user";
    if (status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec <
        writer->started_unix_ns - MTIME_LAG_NS)
        return "it is older than the process";
    return status.st_size > MAX_FILE_BYTES ? "it is larger than 1 GiB" : NULL;
}

void perf_map_find(struct run *run, const struct process_root *root,
                   const struct perf_map_writer *writer, const struct queries *queries) {
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", writer->pid);
    int fd = process_root_open(root, path);
    if (fd < 0 && errno == ENOENT) return;
    const char *reason = fd < 0 ? process_root_failure(errno) : reason_to_ignore(fd, writer);
    FILE *map = reason ? NULL : fdopen(fd, "r");
    if (!map) {
        run_notice(run, "%s gives generated code no names: %s", path,
                   reason ? reason : strerror(errno));
        if (fd >= 0) close(fd);
        return;
    }
    size_t malformed = perf_map_parse(run, map, queries);
    if (malformed)
        run_notice(run, "%s has lines that are not START SIZE NAME; they were skipped", path);
    fclose(map);
}
