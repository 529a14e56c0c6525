#include "report/text/page.h"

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

struct page page_begin(FILE *out, const struct sheet *sheet, const struct view *view,
                       const struct screen *screen) {
    return (struct page){.out = out,
                         .sheet = sheet,
                         .view = view,
                         .screen = screen,
                         .charset = screen->utf8 ? CHARSET_UTF8 : CHARSET_ASCII};
}

void page_put(const struct page *page, enum style style, const char *text) {
    bool styled = page->screen->color && style != STYLE_PLAIN && *text;
    if (styled) fputs(style_codes[style], page->out);
    fputs(text, page->out);
    if (styled) fputs("\033[0m", page->out);
}

void page_pad(const struct page *page, size_t columns) {
    while (columns--) putc_unlocked(' ', page->out);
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

__attribute__((format(printf, 3, 0))) static void
put_wrapped(const struct page *page, enum style style, const char *format, va_list arguments) {
    char raw[4 * LONGEST_LINE];
    vsnprintf(raw, sizeof raw, format, arguments);
    char *text = label_fit(raw, LONGEST_LINE, page->charset), *rest = text;
    size_t width = page->screen->width > HANGING_INDENT ? page->screen->width : SIZE_MAX;
    for (char *space; (space = line_break(rest, rest == text ? width : width - HANGING_INDENT));
         rest = space + 1) {
        *space = '\0';
        page_put(page, style, rest);
        fputc('\n', page->out);
        page_pad(page, HANGING_INDENT);
    }
    page_put(page, style, rest);
    fputc('\n', page->out);
    free(text);
}

void page_line(const struct page *page, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(page, style, format, arguments);
    va_end(arguments);
}

void page_note(struct page *page, enum style style, const char *format, ...) {
    if (!page->in_paragraph) fputc('\n', page->out);
    page->in_paragraph = true;
    va_list arguments;
    va_start(arguments, format);
    put_wrapped(page, style, format, arguments);
    va_end(arguments);
}

const char *page_plural(size_t count, const char *ending) {
    return count == 1 ? "" : ending;
}
