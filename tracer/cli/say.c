#include "tracer/cli/say.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/memory.h"
#include "report/labels/label.h"
#include "tracer/cli/output/spool.h"

/* Goes by the names alone, since a container often lacks the locale that they ask for. */
static bool locale_is_utf8(void) {
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG", NULL};
    for (const char *const *variable = variables; *variable; variable++) {
        const char *locale = getenv(*variable);
        if (locale && *locale) return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

struct screen screen_of(FILE *stream) {
    struct screen screen = {.utf8 = locale_is_utf8()};
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return screen;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM");
    screen.width = size.ws_col ? size.ws_col : 80;
    screen.height = size.ws_row;
    screen.color = !(no_color && *no_color) && !(terminal && strcmp(terminal, "dumb") == 0);
    return screen;
}

static void say_with(void (*write)(struct spool *, const char *), const char *line) {
    struct spool *spool = spool_of_stderr();
    if (!spool) return;
    char *safe = label_escape(line, locale_is_utf8() ? CHARSET_UTF8 : CHARSET_ASCII);
    char *text = xasprintf("papitree: %s\n", safe);
    write(spool, text);
    free(text);
    free(safe);
}

static void write_and_wait(struct spool *spool, const char *text) {
    struct error nowhere_to_report;
    FILE *stream = spool_stream(spool);
    if (stream) fputs(text, stream);
    spool_finish(spool, &nowhere_to_report);
}

static void offer(struct spool *spool, const char *text) {
    spool_offer(spool, text);
}

void say(const char *line) {
    say_with(write_and_wait, line);
}

void say_before_tracing(const char *line) {
    say_with(spool_write_or_offer, line);
}

void say_while_tracing(const char *line) {
    say_with(offer, line);
}

void say_flush(void) {
    struct spool *spool = spool_of_stderr();
    if (spool) write_and_wait(spool, "");
}

int say_error(const struct error *error) {
    say(error->cause);
    if (error->remedy[0]) say(error->remedy);
    return EXIT_OWN_FAILURE;
}

int say_finish(int status) {
    struct error error;
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    error_set(&error, errno, "cannot write to stdout: %s", strerror(errno));
    return say_error(&error);
}
