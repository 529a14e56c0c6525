#include "report/labels/label.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "base/memory.h"
#include "report/runs/distinct_args.h"

/* Combining marks take no columns, so a width doesn't limit them. No real text has more than
 * MOST_STACKED in a row, and any beyond that are escaped. */
enum { MOST_FILES_NAMED = 4, MOST_STACKED = 8 };

static const char *const ellipses[] = {[CHARSET_ASCII] = "...", [CHARSET_UTF8] = "…"};
static const size_t ellipsis_widths[] = {[CHARSET_ASCII] = 3, [CHARSET_UTF8] = 1};

/* Code points that move the cursor, command the terminal, or hide or reorder text. */
static const struct {
    uint32_t first, last;
} unsafe_ranges[] = {
    {0x0000, 0x001f}, {0x007f, 0x009f}, {0x061c, 0x061c}, {0x200b, 0x200b},   {0x200e, 0x200f},
    {0x2028, 0x202e}, {0x2060, 0x206f}, {0xfeff, 0xfeff}, {0xe0000, 0xe007f},
};

/* A label in the making, which takes no more once it is `limit` columns wide. */
struct line {
    enum charset charset;
    size_t limit, width;
    char *text;
    size_t size, capacity;
    size_t cut_size; /* the longest start after which an ellipsis still fits */
    size_t stacked;  /* the characters of no width at its end */
    bool overflowed;
};

/* The length of the UTF-8 sequence at `text`, or 0 if it is not a valid one. */
static size_t decode(const char *text, uint32_t *point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *point = bytes[0];
    if (bytes[0] < 0x80) return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    *point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) return 0;
        *point = *point << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < smallest[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

static bool is_safe(uint32_t point, enum charset charset) {
    if (point >= ' ' && point <= '~') return true;
    for (size_t i = 0; i < LENGTH(unsafe_ranges); i++)
        if (point >= unsafe_ranges[i].first && point <= unsafe_ranges[i].last) return false;
    return charset == CHARSET_UTF8;
}

/* The program's own locale stays "C", in which wcwidth knows only ASCII. */
static size_t width_of(uint32_t point) {
    static locale_t unicode;
    if (point < 0x80) return 1;
    if (!unicode) unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(unicode);
    int width = wcwidth((wchar_t)point);
    uselocale(before);
    return width < 0 ? 1 : (size_t)width;
}

const char *label_ellipsis(enum charset charset) {
    return ellipses[charset];
}

size_t label_width(const char *label) {
    size_t width = 0;
    for (uint32_t point; *label; width += width_of(point)) {
        size_t length = decode(label, &point);
        label += length ? length : 1;
    }
    return width;
}

static void store(struct line *line, const char *bytes, size_t size) {
    if (line->size + size >= line->capacity) {
        line->capacity = 2 * (line->size + size) + 64;
        line->text = xrealloc(line->text, line->capacity, 1);
    }
    memcpy(line->text + line->size, bytes, size);
    line->size += size;
}

/* Adds one character or escape sequence, whole or not at all. */
static void put_unit(struct line *line, const char *bytes, size_t size, size_t width) {
    line->overflowed |= width > line->limit - line->width;
    if (line->overflowed) return;
    store(line, bytes, size);
    line->width += width;
    line->stacked = width ? 0 : line->stacked + 1;
    if (ellipsis_widths[line->charset] <= line->limit - line->width) line->cut_size = line->size;
}

static void put_escape(struct line *line, const char *text, size_t length, uint32_t point) {
    static const char letters[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    unsigned char byte = (unsigned char)*text;
    char escape[16];
    int size;
    if (byte < sizeof letters && letters[byte])
        size = sprintf(escape, "\\%c", letters[byte]);
    else if (length <= 1)
        size = sprintf(escape, "\\x%02x", byte);
    else if (point <= 0xffff)
        size = sprintf(escape, "\\u%04x", point);
    else
        size = sprintf(escape, "\\U%08x", point);
    put_unit(line, escape, (size_t)size, (size_t)size);
}

/* Returns the number of bytes used. */
static size_t put_character(struct line *line, const char *text) {
    uint32_t point;
    size_t length = decode(text, &point);
    bool safe = length && is_safe(point, line->charset);
    size_t width = safe ? width_of(point) : 0;
    if (safe && (width || line->stacked < MOST_STACKED))
        put_unit(line, text, length, width);
    else
        put_escape(line, text, length, point);
    return length ? length : 1;
}

static void put_text(struct line *line, const char *text) {
    while (*text && !line->overflowed) text += put_character(line, text);
}

/* Within a script or an option too, an absolute path loses its folders. */
static void put_shortening_paths(struct line *line, const char *text) {
    for (const char *at = text; *at && !line->overflowed; at += put_character(line, at)) {
        if (*at != '/' || (at > text && !strchr(" =<>\"'", at[-1]))) continue;
        const char *slash = memrchr(at, '/', strcspn(at, " \t\n|;&<>\"':,") - 1);
        if (!slash || (size_t)(slash - at) <= strlen("/dev")) continue;
        put_text(line, ellipses[line->charset]);
        at = slash;
    }
}

/* Quoted where a reader could otherwise mistake where it ends. */
static void put_quoted(struct line *line, const char *word,
                       void (*put)(struct line *, const char *)) {
    const char *quote = "";
    if (!*word || strpbrk(word, " \t\n|;&<>")) quote = strchr(word, '\'') ? "\"" : "'";
    put_text(line, quote);
    put(line, word);
    put_text(line, quote);
}

static void put_word(struct line *line, const char *word) {
    put_quoted(line, word, put_text);
}

static char *finish(struct line *line) {
    if (line->overflowed) {
        line->size = line->cut_size;
        if (line->limit >= ellipsis_widths[line->charset])
            store(line, ellipses[line->charset], strlen(ellipses[line->charset]));
    }
    store(line, "", 1);
    return line->text;
}

char *label_fit(const char *text, size_t width, enum charset charset) {
    struct line line = {.charset = charset, .limit = width};
    put_text(&line, text);
    return finish(&line);
}

char *label_escape(const char *text, enum charset charset) {
    return label_fit(text, SIZE_MAX, charset);
}

char *label_program(const struct args *args, enum charset charset) {
    return label_escape(distinct_args_program(args), charset);
}

char *label_full(const struct args *args, enum charset charset) {
    struct line line = {.charset = charset, .limit = SIZE_MAX};
    for (const char *arg = args_first(args); arg; arg = args_next(args, arg)) {
        if (arg != args->text) put_text(&line, " ");
        put_word(&line, arg);
    }
    if (args->count == 0) put_text(&line, "?");
    return finish(&line);
}

static void put_arguments(struct line *line, const struct args *args) {
    for (const char *arg = args->text; !line->overflowed && (arg = args_next(args, arg));) {
        put_text(line, " ");
        put_word(line, arg);
    }
}

static void put_without_folders(struct line *line, const struct args *args) {
    const char *before = args->text;
    for (const char *arg; !line->overflowed && (arg = args_next(args, before)); before = arg) {
        const char *name = distinct_args_base_name(arg);
        bool shorten = distinct_args_of(before, arg) && (size_t)(name - arg) > strlen(".../");
        put_text(line, " ");
        if (shorten) put_text(line, ellipses[line->charset]);
        put_quoted(line, shorten ? name - 1 : arg, put_shortening_paths);
    }
}

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0) return true;
    return false;
}

/* The subcommand, if there is one, and the files that tell most. */
static void put_files(struct line *line, const struct args *args) {
    enum arg_kind best = distinct_args_best(args);
    if (best == ARG_OTHER) return put_without_folders(line, args);

    const char *names[MOST_FILES_NAMED], *before = args->text;
    size_t count = 0;
    for (const char *arg; count < LENGTH(names) && (arg = args_next(args, before)); before = arg) {
        const char *name = distinct_args_base_name(arg);
        bool subcommand = before == args->text && arg[0] != '-' && !strpbrk(arg, "./= ");
        if ((!subcommand && distinct_args_of(before, arg) != best) || is_among(name, names, count))
            continue;
        names[count++] = name;
        put_text(line, " ");
        put_word(line, name);
    }
    size_t mark_width = 1 + ellipsis_widths[line->charset];
    if (count + 1 == args->count) return;
    if (line->width + mark_width <= line->limit) put_text(line, " ");
    if (line->width + mark_width - 1 <= line->limit) put_text(line, ellipses[line->charset]);
}

char *label_short(const struct args *args, size_t width, enum charset charset) {
    static void (*const forms[])(struct line *, const struct args *) = {
        put_arguments, put_without_folders, put_files};
    for (size_t i = 0;; i++) {
        struct line line = {.charset = charset, .limit = width};
        put_text(&line, distinct_args_program(args));
        if (args->count > 1) forms[i](&line, args);
        if (!line.overflowed || i + 1 == LENGTH(forms)) return finish(&line);
        free(line.text);
    }
}

void words_add(char **list, const char *separator, const char *word) {
    char *longer = *list ? xasprintf("%s%s%s", *list, separator, word) : xstrdup(word);
    free(*list);
    *list = longer;
}
