#include "tracer/cli/output/progress.h"

#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "tracer/cli/output/spool.h"
#include "tracer/cli/say.h"

/* The command may be half-way through a line, so ours goes in above it: make room below, save the
 * cursor, insert a line and fill it, then put the cursor back on the line that moved down. */
#define OPEN_LINE_ABOVE "\033D\033[A\0337\033[L\r\033[0m"
#define RETURN_BELOW "\0338\033[B"

enum { SHORTEST_LABEL = 8 };

bool progress_possible(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

/* An editor or a pager clears ICANON or ECHO, and a shell changes the foreground process group. */
static bool terminal_is_free(void) {
    struct termios mode;
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && tcgetattr(STDERR_FILENO, &mode) == 0 &&
           (mode.c_lflag & ICANON) && (mode.c_lflag & ECHO);
}

void progress_show(const struct run *run) {
    const struct process *newest = NULL;
    size_t running = 0;
    for (size_t i = 0; i < run->process_count; i++) {
        if (!(run->processes[i]->flags & PROCESS_RUNNING)) continue;
        newest = run->processes[i];
        running++;
    }
    struct spool *spool = spool_of_stderr();
    /* While output is stopped, as by Ctrl-S, a queued line would only grow stale. */
    if (!newest || !spool || !spool_is_idle(spool) || !terminal_is_free()) return;

    char head[128];
    struct screen screen = screen_of(stderr);
    size_t used = (size_t)snprintf(
        head, sizeof head, "papitree: %llu s simulating, %zu done, %zu running: ",
        (unsigned long long)run->elapsed_ns / 1000000000, run->process_count - running, running);
    if (used + SHORTEST_LABEL >= screen.width) return;
    char *label = label_short(newest->args, screen.width - used - 1,
                              screen.utf8 ? CHARSET_UTF8 : CHARSET_ASCII);
    char *line = xasprintf(OPEN_LINE_ABOVE "%s%s" RETURN_BELOW, head, label);
    spool_offer(spool, line);
    free(line);
    free(label);
}
