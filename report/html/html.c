/* The page: page.html, with its style, the run and its scripts in place of three comments. */
#include <string.h>

#include "report/formats.h"
#include "report/html/run_data.h"

/* The assembler reads the files, so no program has to run on the build machine. */
#define INCLUDED(file) ".incbin \"report/html/" file "\"\n"
#define EMBED(name, files)                                                                         \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" files        \
            ".byte 0\n.popsection");                                                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(html_page, INCLUDED("page.html"));
EMBED(html_style, INCLUDED("page.css"));
/* page.js comes last, because it starts the rest. */
#define SCRIPT(name) INCLUDED("js/" name ".js")
/* clang-format off */
EMBED(html_scripts,
      SCRIPT("dom") SCRIPT("quantity") SCRIPT("cells") SCRIPT("run") SCRIPT("sums") SCRIPT("search")
      SCRIPT("explain") SCRIPT("heat") SCRIPT("outline") SCRIPT("fit") SCRIPT("grid") SCRIPT("axis")
      SCRIPT("timeline_paint") SCRIPT("timeline") SCRIPT("critical_path") SCRIPT("charts")
      SCRIPT("stacks") SCRIPT("details") SCRIPT("header") SCRIPT("page"));
/* clang-format on */

/* Writes `text` up to the comment, and returns what follows it. */
static const char *write_until(FILE *out, const char *text, const char *comment) {
    const char *found = strstr(text, comment);
    fwrite(text, 1, (size_t)(found - text), out);
    return found + strlen(comment);
}

void html_write(FILE *out, const struct run *run) {
    const char *rest = write_until(out, html_page, "/* STYLE */");
    fputs(html_style, out);
    rest = write_until(out, rest, "/* RUN */");
    html_run_write(out, run);
    rest = write_until(out, rest, "/* SCRIPTS */");
    fputs(html_scripts, out);
    fputs(rest, out);
}
