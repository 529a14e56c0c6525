#include "tracer/cli/output/file_name.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/runs/run.h"

/* Slurm's is last: an mpirun inside a batch job gives every rank the job script's SLURM_PROCID. */
static const char *const rank_variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                             "SLURM_PROCID"};

int launcher_rank(void) {
    for (size_t i = 0; i < LENGTH(rank_variables); i++) {
        const char *text = getenv(rank_variables[i]);
        if (!text || !isdigit((unsigned char)*text)) continue;
        char *end;
        long rank = strtol(text, &end, 10);
        if (!*end && rank <= INT_MAX) return (int)rank;
    }
    return NOT_MEASURED;
}

/* What a % and this letter stand for, or NULL. */
static char *expansion(char letter, size_t repeat) {
    struct utsname system;
    switch (letter) {
    case '%': return xstrdup("%");
    case 'h': return uname(&system) == 0 ? xstrdup(system.nodename) : NULL;
    case 'p': return xasprintf("%d", getpid());
    case 'n': return xasprintf("%zu", repeat);
    case 'r': return launcher_rank() == NOT_MEASURED ? NULL : xasprintf("%d", launcher_rank());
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
