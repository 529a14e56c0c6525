#include "report/formats.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/json/json_names.h"
#include "report/json/json_read.h"
#include "report/json/json_split.h"

/* A process takes about 1 KiB. As a Jansson tree, an item takes ten times its size. */
enum { LARGEST_FILE_GIB = 4, LARGEST_ITEM_MIB = 128, FIRST_READ = 64 * 1024 };
static const uint64_t largest_file = (uint64_t)LARGEST_FILE_GIB << 30;

static const struct {
    const char *key;
    void (*read)(struct reader *, const json_t *);
} long_lists[] = {{"processes", read_process}, {"intervals", read_interval}};

struct document {
    struct reader reader;
    struct span text;
    json_t *header;
    struct span lists[LENGTH(long_lists)];
};

static size_t line_at(const struct document *document, const char *place) {
    size_t line = 1;
    for (const char *at = document->text.start; at < place; at++) line += *at == '\n';
    return line;
}

static json_t *parse(struct document *document, struct span span) {
    size_t size = (size_t)(span.end - span.start);
    if (size >> 20 >= LARGEST_ITEM_MIB) {
        read_fault(&document->reader, "the value at line %zu is over the limit of %d MiB",
                   line_at(document, span.start), LARGEST_ITEM_MIB);
        return NULL;
    }
    json_error_t fault;
    json_t *value = json_loadb(span.start, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &fault);
    if (!value)
        read_fault(&document->reader, "line %zu is not valid JSON: %s",
                   line_at(document, span.start) + (size_t)(fault.line > 1 ? fault.line - 1 : 0),
                   fault.text);
    return value;
}

static bool next(struct document *document, struct splitter *splitter, struct span *key,
                 struct span *value) {
    enum split split = document->reader.failed ? SPLIT_END : json_split(splitter, key, value);
    if (split == SPLIT_CUT_OFF)
        read_fault(&document->reader, "it is truncated: the JSON ends too soon, at line %zu",
                   line_at(document, splitter->at));
    if (split == SPLIT_MALFORMED)
        read_fault(&document->reader, "line %zu is not valid JSON: unexpected '%c'",
                   line_at(document, splitter->at), *splitter->at);
    return split == SPLIT_ITEM;
}

static void add_member(struct document *document, const char *key, struct span value) {
    if (json_object_get(document->header, key))
        return read_fault(&document->reader, "\"%.80s\" appears twice", key);
    size_t list = 0;
    while (list < LENGTH(long_lists) && strcmp(key, long_lists[list].key) != 0) list++;
    if (list < LENGTH(long_lists)) document->lists[list] = value;
    json_object_set_new(document->header, key,
                        list < LENGTH(long_lists) ? json_null() : parse(document, value));
}

static const char *skip_lead_in(struct span text) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size = strlen(byte_order_mark);
    bool marked =
        (size_t)(text.end - text.start) >= size && memcmp(text.start, byte_order_mark, size) == 0;
    return json_skip_space(text.start + (marked ? size : 0), text.end);
}

/* The command that unpacks it, going by its first bytes; NULL if it is not compressed. */
static const char *decompressor_of(struct span text) {
    static const struct {
        const char *magic, *command;
    } formats[] = {{"\x1f\x8b", "zcat"},
                   {"\xfd"
                    "7zXZ",
                    "xzcat"},
                   {"\x28\xb5\x2f\xfd", "zstdcat"},
                   {"BZh", "bzcat"},
                   {"PK\x03\x04", "unzip -p"}};
    for (size_t i = 0; i < LENGTH(formats); i++) {
        size_t size = strlen(formats[i].magic);
        if ((size_t)(text.end - text.start) >= size &&
            memcmp(text.start, formats[i].magic, size) == 0)
            return formats[i].command;
    }
    return NULL;
}

static void refuse_foreign(struct document *document) {
    const char *command = decompressor_of(document->text);
    if (command) {
        read_fault(&document->reader, "it is compressed");
        error_remedy(document->reader.error,
                     "unpack it first, or pipe it: %s FILE | papitree --load -", command);
    } else {
        read_fault(&document->reader, "it is not a saved run, which is a JSON object in UTF-8");
        error_remedy(document->reader.error, "save one with: papitree --json FILE -- COMMAND");
    }
}

/* "processes" and "intervals" can't be read before "events", which may come after them. So this
 * pass only finds where they are. */
static void split_document(struct document *document) {
    struct span object = {skip_lead_in(document->text), document->text.end}, key, value;
    if (object.start == object.end) return read_fault(&document->reader, "it is empty");
    if (*object.start != '{') return refuse_foreign(document);
    struct splitter splitter = json_splitter(object);
    while (next(document, &splitter, &key, &value)) {
        json_t *name = parse(document, key);
        if (json_is_string(name))
            add_member(document, json_string_value(name), value);
        else
            read_fault(&document->reader, "line %zu is not valid JSON: a key must be a string",
                       line_at(document, key.start));
        json_decref(name);
    }
    const char *rest = json_skip_space(splitter.at, object.end);
    if (!document->reader.failed && rest != object.end)
        read_fault(&document->reader, "more follows the run, at line %zu; a file holds one run",
                   line_at(document, rest));
}

static void check_format(struct reader *reader, const json_t *header) {
    if (!json_is_number(json_object_get(header, "format")))
        return read_fault(reader, "it is not a saved run: it has no \"format\" number");
    int64_t format = read_number(reader, header, "format", 1, INT64_MAX);
    if (format == JSON_FORMAT || reader->failed) return;
    read_fault(reader, "it has format %" PRId64 ", and this papitree reads format %d", format,
               JSON_FORMAT);
    error_remedy(reader->error, "use a newer papitree");
}

static void read_long_list(struct document *document, size_t list) {
    struct reader *reader = &document->reader;
    struct span span = document->lists[list], item;
    if (!span.start) return;
    if (*span.start != '[')
        return read_fault(reader, "\"%s\" must be a list", long_lists[list].key);
    struct splitter splitter = json_splitter(span);
    reader->list = long_lists[list].key;
    for (reader->index = 0; next(document, &splitter, NULL, &item); reader->index++) {
        json_t *object = parse(document, item);
        if (json_is_object(object))
            long_lists[list].read(reader, object);
        else
            read_fault(reader, "an object is expected");
        json_decref(object);
    }
    reader->list = NULL;
    if (!reader->failed && json_skip_space(splitter.at, span.end) != span.end)
        read_fault(reader, "line %zu is not valid JSON: a comma is missing",
                   line_at(document, splitter.at));
}

struct run *load_text(const char *text, size_t size, struct error *error) {
    struct document document = {.reader = {.run = run_create(), .error = error},
                                .text = {text, text + size},
                                .header = json_object()};
    struct reader *reader = &document.reader;
    split_document(&document);
    check_format(reader, document.header);
    read_header(reader, document.header);
    json_decref(document.header);
    for (size_t list = 0; list < LENGTH(long_lists); list++) read_long_list(&document, list);
    read_finish(reader);
    if (!reader->failed) return reader->run;
    run_destroy(reader->run);
    return NULL;
}

static bool refuse_size(struct error *error) {
    return error_set(error, EFBIG, "it is over the limit of %d GiB", LARGEST_FILE_GIB);
}

/* `text` starts with room for FIRST_READ bytes. Stops early on what can't be a saved run, such as
 * /dev/zero. */
static bool read_all(int fd, char **text, size_t *size, struct error *error) {
    struct stat status;
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size > largest_file)
        return refuse_size(error);
    for (size_t capacity = FIRST_READ;;) {
        if (*size > largest_file) return refuse_size(error);
        if (*size == capacity) {
            if (!memchr(*text, '{', FIRST_READ)) return true;
            capacity += capacity / 2;
            *text = xrealloc(*text, capacity, 1);
        }
        ssize_t length = read(fd, *text + *size, capacity - *size);
        if (length == 0) return true;
        if (length > 0)
            *size += (size_t)length;
        else if (errno != EINTR)
            return error_set(error, errno, "%s", strerror(errno));
    }
}

struct run *load_file(const char *path, struct error *error) {
    bool standard = strcmp(path, "-") == 0;
    int fd = standard ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    char *text = xcalloc(FIRST_READ, 1);
    size_t size = 0;
    struct run *run = NULL;
    struct error fault;
    if (fd < 0)
        error_set(&fault, errno, "%s", strerror(errno));
    else if (read_all(fd, &text, &size, &fault))
        run = load_text(text, size, &fault);
    if (fd >= 0 && !standard) close(fd);
    free(text);
    if (run) return run;
    error_set(error, fault.code, "cannot load %.200s: %s", standard ? "standard input" : path,
              fault.cause);
    error_remedy(error, "%s", fault.remedy);
    return NULL;
}
