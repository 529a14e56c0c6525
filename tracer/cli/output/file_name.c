#include "tracer/cli/output/outputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/memory.h"
#include "tracer/cli/options.h"

/* What a % and this letter stand for, or NULL. */
static char *expansion(char letter, size_t repeat) {
    struct utsname system;
    switch (letter) {
    case '%': return xstrdup("%");
    case 'h': return uname(&system) == 0 ? xstrdup(system.nodename) : NULL;
    case 'p': return xasprintf("%d", getpid());
    case 'n': return xasprintf("%zu", repeat);
    case 'r':
        return surroundings_rank() == NOT_MEASURED ? NULL : xasprintf("%d", surroundings_rank());
    default: return NULL;
    }
}

static void explain(const char *pattern, const char *percent, struct error *error) {
    if (percent[1] == 'r') {
        error_set(error, EINVAL, "cannot name %.300s: no launcher has given this process a rank",
                  pattern);
        error_remedy(error,
                     "start papitree with mpirun or srun, or use %%h and %%p instead of %%r");
    } else {
        error_set(error, EINVAL, "cannot name %.300s: '%.2s' stands for nothing", pattern, percent);
        error_remedy(error,
                     "use %%h (host), %%p (pid), %%r (rank), %%n (repeat), or %%%% for a %%");
    }
}

char *file_name_expand(const char *pattern, size_t repeat, struct error *error) {
    char *name = xstrdup("");
    for (const char *rest = pattern;;) {
        const char *percent = strchrnul(rest, '%');
        char *value = *percent ? expansion(percent[1], repeat) : xstrdup("");
        char *longer =
            value ? xasprintf("%s%.*s%s", name, (int)(percent - rest), rest, value) : NULL;
        free(value);
        free(name);
        name = longer;
        if (!name) explain(pattern, percent, error);
        if (!name || !*percent) return name;
        rest = percent + 2;
    }
}

bool file_name_has_repeat(const char *pattern) {
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == 'n') return true;
    return false;
}
