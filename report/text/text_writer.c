#include "report/text/text_writer.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1200, HANGING_INDENT = 2 };

static const char *const style_codes[] = {
    [STYLE_BOLD] = "\033[1m",
    [STYLE_FAINT] = "\033[2m",
    [STYLE_WARNING] = "\033[33m",
    [STYLE_FAILURE] = "\033[31m",
};

struct text_writer text_writer_begin(FILE *out, const struct row_figures *summary,
                                     const struct view *view, const struct screen *screen) {
    return (struct text_writer){.out = out,
                                .summary = summary,
                                .view = view,
                                .screen = screen,
                                .charset = screen->utf8 ? CHARSET_UTF8 : CHARSET_ASCII};
}

void text_writer_note_column(struct text_writer *writer, const struct column *column) {
    writer->shares |= column->metric->is_share;
    writer->beside |= column->metric->of_process && column->metric->rate;
    if (column->metric->is_cost) writer->costs |= UINT64_C(1) << column->metric->slot;
}

void text_writer_put(const struct text_writer *writer, enum style style, const char *text) {
    bool styled = writer->screen->color && style != STYLE_PLAIN && *text;
    if (styled) fputs(style_codes[style], writer->out);
    fputs(text, writer->out);
    if (styled) fputs("\033[0m", writer->out);
}

void text_writer_pad(const struct text_writer *writer, size_t columns) {
    while (columns--) putc_unlocked(' ', writer->out);
}

/* The space before the first word that doesn't fit, or NULL if all do. */
static char *line_break(char *text, size_t room) {
    size_t width = 0;
    for (char *word = text, *end; *word; word = end + (*end != '\0'), width++) {
        end = strchrnul(word, ' ');
        char after = *end;
        *end = '\0';
        width += label_width(word);
        *end = after;
        if (width > room && word > text) return word - 1;
    }
    return NULL;
}

void text_writer_hanging(const struct text_writer *writer, enum style style, size_t column,
                         const char *text) {
    char *safe = label_fit(text, LONGEST_LINE, writer->charset), *rest = safe;
    size_t screen = writer->screen->width;
    size_t width = screen > column + HANGING_INDENT ? screen - column : SIZE_MAX;
    for (char *space; (space = line_break(rest, rest == safe ? width : width - HANGING_INDENT));
         rest = space + 1) {
        *space = '\0';
        text_writer_put(writer, style, rest);
        fputc('\n', writer->out);
        text_writer_pad(writer, column + HANGING_INDENT);
    }
    text_writer_put(writer, style, rest);
    fputc('\n', writer->out);
    free(safe);
}

__attribute__((format(printf, 3, 0))) static void put_wrapped(const struct text_writer *writer,
                                                              enum style style, const char *format,
                                                              va_list arguments) {
    char raw[4 * LONGEST_LINE];
    vsnprintf(raw, sizeof raw, format, arguments);
    text_writer_hanging(writer, style, 0, raw);
}

void text_writer_line(const struct text_writer *writer, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(writer, style, format, arguments);
    va_end(arguments);
}

void text_writer_note(struct text_writer *writer, enum style style, const char *format, ...) {
    if (!writer->in_paragraph) fputc('\n', writer->out);
    writer->in_paragraph = true;
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(writer, style, format, arguments);
    va_end(arguments);
}

const char *text_writer_plural(size_t count, const char *ending) {
    return count == 1 ? "" : ending;
}
