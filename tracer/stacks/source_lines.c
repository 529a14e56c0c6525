#include "tracer/stacks/source_lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash_table.h"
#include "report/figures/profile.h"

enum {
    CONTEXT_LINES = 2, /* on either side */
    LEADING_PERCENT = 1,
    LEADING_FUNCTIONS = 20, /* have their heaviest line, however light it is */
    MAX_LINE_BYTES = 500,
    MAX_FILE_BYTES = 64 << 20,
};

struct wanted_file {
    const char *path;        /* the key, as in a frame */
    const char *folder;      /* where a relative path starts, or NULL for papitree's own */
    size_t index;            /* in the run's source_files */
    int64_t program_unix_ns; /* when the oldest binary that has lines of it was written */
    int *leading;            /* line numbers */
    size_t leading_count, read_count;
    UT_hash_handle hh;
};

struct source_lines {
    struct run *run;
    struct wanted_file *files;
};

struct source_lines *source_lines_create(struct run *run) {
    struct source_lines *sources = xcalloc(1, sizeof *sources);
    sources->run = run;
    return sources;
}

void source_lines_destroy(struct source_lines *sources) {
    if (!sources) return;
    for (struct wanted_file *file = sources->files; file; file = file->hh.next) free(file->leading);
    HASH_FREE_ALL(sources->files);
    free(sources);
}

static struct wanted_file *find_file(struct source_lines *sources, const char *path,
                                     const char *folder) {
    struct run *run = sources->run;
    struct wanted_file *file;
    HASH_FIND_PTR(sources->files, &path, file);
    if (file) return file;
    file = xcalloc(1, sizeof *file);
    *file = (struct wanted_file){.path = path,
                                 .folder = folder,
                                 .index = run->source_file_count,
                                 .program_unix_ns = INT64_MAX};
    *APPEND(run->source_files, run->source_file_count) =
        (struct source_file){.path = path, .state = SOURCE_MISSING};
    HASH_ADD_PTR(sources->files, path, file);
    return file;
}

static void want_line(struct source_lines *sources, const struct process *process,
                      const struct code *code, const struct frame *frame) {
    if (!frame->file) return;
    struct wanted_file *file = find_file(sources, frame->file, process->cwd);
    for (size_t i = 0; i < file->leading_count; i++)
        if (file->leading[i] == frame->line) return;
    *APPEND(file->leading, file->leading_count) = frame->line;
    int64_t written_ns = code_written_unix_ns(code, frame->object);
    file->program_unix_ns = MIN(file->program_unix_ns, written_ns);
}

void source_lines_want(struct source_lines *sources, const struct process *process,
                       const struct code *code) {
    const struct profile *profile = process->profile;
    uint64_t *weights = xcalloc(profile->frame_count + 1, sizeof *weights);
    for (size_t i = 0; i < profile->stack_count; i++) {
        const struct stack *stack = &profile->stacks[i];
        size_t own = profile_own_frame(profile, stack) - profile->frames;
        weights[stack->frames[0]] += stack->weight;
        if (own != stack->frames[0]) weights[own] += stack->weight;
    }
    uint64_t least = profile_weight(profile) / 100 * LEADING_PERCENT;
    for (size_t i = 0; i < profile->frame_count; i++)
        if (weights[i] && weights[i] >= least)
            want_line(sources, process, code, &profile->frames[i]);
    free(weights);

    struct hot_function top[LEADING_FUNCTIONS];
    for (size_t i = 0, count = profile_top(profile, top, LENGTH(top)); i < count; i++) {
        want_line(sources, process, code, top[i].frame);
        if (top[i].via) want_line(sources, process, code, top[i].via);
    }
}

/* A program that runs in a container was often built outside it. */
static int open_source(const struct wanted_file *file, const struct process_root *root) {
    char *path = *file->path == '/' || !file->folder ? xstrdup(file->path)
                                                     : xasprintf("%s/%s", file->folder, file->path);
    int fd = process_root_open(root, path);
    if (fd < 0 && root) fd = process_root_open(NULL, path);
    free(path);
    return fd;
}

struct text {
    char *bytes; /* for the caller to free */
    int64_t written_unix_ns;
};

/* Returns why the file is of no use, or NULL. */
static const char *read_text(int fd, struct text *text) {
    struct stat status;
    if (fstat(fd, &status) != 0) return strerror(errno);
    if (status.st_size > MAX_FILE_BYTES) return "it is larger than 64 MiB";
    text->written_unix_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    text->bytes = xcalloc(status.st_size + 1, 1);
    ssize_t size = read(fd, text->bytes, status.st_size);
    if (size < 0) return strerror(errno);
    return memchr(text->bytes, '\0', size) ? "it is not text" : NULL;
}

static int by_number(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static const char *keep_line(struct run *run, const char *line, size_t length) {
    if (length > MAX_LINE_BYTES) {
        length = MAX_LINE_BYTES;
        /* Not in the middle of a UTF-8 character. */
        while (length > MAX_LINE_BYTES - 3 && (line[length] & 0xc0) == 0x80) length--;
    }
    return memcpy(run_alloc(run, length + 1), line, length);
}

/* To a compiler, a line ends with LF, CR or both. Returns whether all leading lines were there. */
static bool copy_lines(struct run *run, struct wanted_file *file, const char *text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, 3) == 0) text += 3;
    qsort(file->leading, file->leading_count, sizeof *file->leading, by_number);
    struct source_file *copy = &run->source_files[file->index];
    size_t most = file->leading_count * (2 * CONTEXT_LINES + 1), next = 0;
    copy->lines = run_alloc(run, most * sizeof *copy->lines);
    copy->line_count = 0;
    int number = 1;
    for (; *text && next < file->leading_count; number++) {
        size_t length = strcspn(text, "\r\n");
        if (number >= file->leading[next] - CONTEXT_LINES)
            copy->lines[copy->line_count++] =
                (struct source_line){number, keep_line(run, text, length)};
        if (number - CONTEXT_LINES == file->leading[next]) next++;
        text += length;
        text += *text == '\r';
        text += *text == '\n';
    }
    return number > file->leading[file->leading_count - 1];
}

static const char *copy_text(struct run *run, struct wanted_file *file, const struct text *text) {
    struct source_file *copy = &run->source_files[file->index];
    bool newer = text->written_unix_ns > file->program_unix_ns;
    if (!copy_lines(run, file, text->bytes) && !newer) {
        *copy = (struct source_file){.path = file->path, .state = SOURCE_MISSING};
        return "it has fewer lines than the program's debug information says";
    }
    copy->state = newer ? SOURCE_NEWER_THAN_PROGRAM : SOURCE_CURRENT;
    return NULL;
}

static void read_file(struct run *run, struct wanted_file *file, const struct process_root *root) {
    int fd = open_source(file, root);
    if (fd < 0 && (errno == ENOENT || errno == ENOTDIR)) return;
    struct text text = {0};
    const char *failure = fd < 0 ? process_root_failure(errno) : read_text(fd, &text);
    if (!failure && text.bytes) failure = copy_text(run, file, &text);
    if (failure) run_notice(run, "cannot show the source in %s: %s", file->path, failure);
    free(text.bytes);
    if (fd >= 0) close(fd);
}

void source_lines_read(struct source_lines *sources, const struct process_root *root) {
    for (struct wanted_file *file = sources->files; file; file = file->hh.next) {
        if (file->read_count < file->leading_count) read_file(sources->run, file, root);
        file->read_count = file->leading_count;
    }
}
