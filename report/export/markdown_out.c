#include "report/export/markdown_out.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "report/text/text_parts.h"

static size_t most_backticks(const char *text) {
    size_t most = 0;
    for (size_t length; (text = strchr(text, '`')); text += length) {
        length = strspn(text, "`");
        if (length > most) most = length;
    }
    return most;
}

static void put_backticks(FILE *out, size_t count) {
    while (count--) fputc('`', out);
}

/* CommonMark strips a space from each end of a code span that has both. So text that starts with a
 * space is padded, and so is text with a backtick, which must not touch the fence. */
void markdown_code(FILE *out, const char *text, enum markdown_place place) {
    if (!*text) return;
    char *label = label_escape(text, CHARSET_UTF8);
    size_t fence = most_backticks(label) + 1;
    const char *gap = fence > 1 || *label == ' ' ? " " : "";
    put_backticks(out, fence);
    fputs(gap, out);
    for (const char *at = label; *at; at++) {
        if (*at == '|' && place == MARKDOWN_CELL) fputc('\\', out);
        fputc(*at, out);
    }
    fputs(gap, out);
    put_backticks(out, fence);
    free(label);
}

static bool is_plain(const char *word) {
    bool has_letter = false;
    for (const char *at = word; *at; at++) {
        has_letter |= isalnum((unsigned char)*at) != 0;
        if (!isalnum((unsigned char)*at) && !strchr(".,;()%+-/='\"?", *at) && strcmp(at, ":") != 0)
            return false;
    }
    return has_letter && strncmp(word, "--", 2) != 0 && !strcasestr(word, "www.");
}

void markdown_words(FILE *out, const char *text, enum markdown_place place) {
    char *copy = xstrdup(text + strspn(text, " "));
    for (char *rest = copy, *word; (word = strsep(&rest, " "));) {
        if (is_plain(word))
            fputs(word, out);
        else
            markdown_code(out, word, place);
        if (rest) fputc(' ', out);
    }
    free(copy);
}

void markdown_paragraph(FILE *out, const char *before, char *text) {
    if (!text) return;
    fprintf(out, "\n%s", before);
    markdown_words(out, text, MARKDOWN_PARAGRAPH);
    fputc('\n', out);
    free(text);
}

void markdown_figure(FILE *out, const char *figure) {
    fputc(' ', out);
    for (const char *at = figure; *at; at++) {
        if (strchr("*~<", *at)) fputc('\\', out);
        fputc(*at, out);
    }
    fputs(" |", out);
}

void markdown_title(FILE *out, const struct row_figures *summary, const struct view *view) {
    const struct args *command = summary->first->command;
    char *label = view->full_args ? label_full(command, CHARSET_UTF8)
                                  : label_short(command, 2 * TEXT_COMMAND_WIDTH, CHARSET_UTF8);
    if (command->count)
        markdown_code(out, label, MARKDOWN_PARAGRAPH);
    else
        fputs("All CPUs", out);
    free(label);
    fputs(": ", out);
    text_facts(out, summary);
    fputc('\n', out);
}

void markdown_quote_begin(struct markdown_quote *quote, const struct row_figures *summary,
                          const struct view *view) {
    static const struct screen file = {.utf8 = true};
    FILE *stream = open_memstream(&quote->text, &quote->size);
    if (!stream) out_of_memory();
    quote->writer = text_writer_begin(stream, summary, view, &file);
}

static char *end_quote(struct markdown_quote *quote) {
    if (fclose(quote->writer.out) != 0) out_of_memory();
    return quote->text + strspn(quote->text, "\n");
}

static void put_block(FILE *out, const char *text, size_t length) {
    char *lines = xasprintf("%.*s", (int)length, text);
    size_t fence = most_backticks(lines) + 3;
    fputc('\n', out);
    put_backticks(out, fence);
    fprintf(out, "text\n%s", lines);
    put_backticks(out, fence);
    fputc('\n', out);
    free(lines);
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

void markdown_quote_as_paragraphs(struct markdown_quote *quote, FILE *out) {
    for (const char *line = end_quote(quote), *end; *line; line = end) {
        end = next_line(line);
        while (*line == ' ' && *end == ' ') end = next_line(end);
        if (*line == ' ')
            put_block(out, line, (size_t)(end - line));
        else if (*line != '\n')
            markdown_paragraph(out, "", xasprintf("%.*s", (int)strcspn(line, "\n"), line));
    }
    free(quote->text);
}

void markdown_quote_as_block(struct markdown_quote *quote, FILE *out) {
    const char *text = end_quote(quote);
    if (*text) put_block(out, text, strlen(text));
    free(quote->text);
}
