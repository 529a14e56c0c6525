/* A page: page.html, with a style, a body, data and scripts in place of four comments. */
#include <string.h>

#include "report/compare/findings.h"
#include "report/formats.h"
#include "report/html/data.h"

/* The assembler reads the files, so no program has to run on the build machine. */
#define INCLUDED(file) ".incbin \"report/html/" file "\"\n"
#define SCRIPT(name) INCLUDED("js/" name ".js")
#define EMBED(name, files)                                                                         \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" files        \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

/* The last of a page's scripts starts the rest. */
/* clang-format off */
EMBED(html_page, INCLUDED("page.html"));
EMBED(html_shared_style, INCLUDED("page.css") INCLUDED("flame.css"));
EMBED(html_shared_scripts, SCRIPT("dom") SCRIPT("quantity") SCRIPT("call_tree") SCRIPT("flame"));

EMBED(html_run_style, INCLUDED("run.css"));
EMBED(html_run_body, INCLUDED("run.html"));
EMBED(html_run_scripts,
      SCRIPT("cells") SCRIPT("run") SCRIPT("sums") SCRIPT("search") SCRIPT("explain") SCRIPT("heat")
      SCRIPT("outline") SCRIPT("fit") SCRIPT("grid") SCRIPT("axis") SCRIPT("timeline_paint")
      SCRIPT("timeline") SCRIPT("critical_path") SCRIPT("charts") SCRIPT("breakdown")
      SCRIPT("curve") SCRIPT("functions") SCRIPT("details")
      SCRIPT("run_flame") SCRIPT("header") SCRIPT("run_page"));

EMBED(html_comparison_style, INCLUDED("comparison.css"));
EMBED(html_comparison_body, INCLUDED("comparison.html"));
EMBED(html_comparison_scripts, SCRIPT("comparison_flame") SCRIPT("comparison_page"));
/* clang-format on */

/* Writes `text` up to the comment, and returns what follows it. */
static const char *write_until(FILE *out, const char *text, const char *comment) {
    const char *found = strstr(text, comment);
    fwrite(text, 1, (size_t)(found - text), out);
    return found + strlen(comment);
}

/* Returns the rest of page.html. */
static const char *write_until_data(FILE *out, const char *style, const char *body) {
    const char *rest = write_until(out, html_page, "/* STYLE */");
    fputs(html_shared_style, out);
    fputs(style, out);
    rest = write_until(out, rest, "<!-- BODY -->");
    fputs(body, out);
    return write_until(out, rest, "/* DATA */");
}

static void write_after_data(FILE *out, const char *rest, const char *scripts) {
    rest = write_until(out, rest, "/* SCRIPTS */");
    fputs(html_shared_scripts, out);
    fputs(scripts, out);
    fputs(rest, out);
}

void html_write(FILE *out, const struct run *run) {
    const char *rest = write_until_data(out, html_run_style, html_run_body);
    html_run_write(out, run);
    write_after_data(out, rest, html_run_scripts);
}

void compare_write_html(FILE *out, const struct findings *findings, const struct view *view) {
    const char *rest = write_until_data(out, html_comparison_style, html_comparison_body);
    html_comparison_write(out, findings, view);
    write_after_data(out, rest, html_comparison_scripts);
}
