#include "base/memory.h"
#include "tracer/cli/options.h"
#include "tracer/cli/say.h"

static const struct {
    const char *name; /* NULL for a heading */
    char letter;
    const char *argument, *text;
} lines[] = {
#define GROUP(title) {NULL, 0, "", title},
#define OPTION(name, letter, argument, parser, field, text) {name, letter, argument, text},
#include "tracer/cli/options.def"
};

static const char usage[] =
    "Usage: papitree [OPTION]... [--] COMMAND [ARG]...\n"
    "       papitree [OPTION]... -p PID | -a | --load FILE... | --compare OLD NEW\n"
    "       papitree --list [PATTERN] | --doctor\n"
    "Runs COMMAND, and prints the cache hit rates of each process that it starts.\n"
    "\n"
    "  papitree -- make -j4\n"
    "  papitree -e page-faults -- sh -c 'sort in | uniq -c'\n";

static const char closing[] =
    "\n"
    "A FILE of - is stdout. In its name, %h %p %r %n are host, pid, rank and repeat.\n"
    "The exit status is the command's; else 125 if papitree failed, 126 if the\n"
    "command can't run, and 127 if it was not found. More: man papitree\n";

int mode_help(const struct options *options) {
    (void)options;
    fputs(usage, stdout);
    for (size_t i = 0; i < LENGTH(lines); i++) {
        if (!lines[i].name) {
            printf("\n%s:\n", lines[i].text);
            continue;
        }
        char letter[] = {'-', lines[i].letter, ',', '\0'}, spelling[64];
        snprintf(spelling, sizeof spelling, "--%s %s", lines[i].name, lines[i].argument);
        printf("  %-3s %-22s %s\n", lines[i].letter ? letter : "", spelling, lines[i].text);
    }
    fputs(closing, stdout);
    return say_finish(0);
}

int mode_version(const struct options *options) {
    (void)options;
    puts("papitree " PAPITREE_VERSION);
    return say_finish(0);
}
