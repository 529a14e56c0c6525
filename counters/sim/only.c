#include "counters/sim/only.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/patterns.h"

void sim_only_init(struct sim_only *only, const struct request *request) {
    *only = (struct sim_only){.matched = xcalloc(request->sim_only_count + 1, sizeof(bool))};
    for (size_t i = 0; i < request->sim_only_count; i++)
        *APPEND(only->globs, only->count) = xstrdup(request->sim_only[i]);
}

void sim_only_clear(struct sim_only *only) {
    for (size_t i = 0; i < only->count; i++) free(only->globs[i]);
    free(only->globs);
    free(only->matched);
    free(only->notice);
}

static void update_notice(struct sim_only *only, struct source *source) {
    if (only->notice) source_withdraw(source, only->notice);
    free(only->notice);
    only->notice = NULL;
    char *list = NULL;
    for (size_t i = 0; i < only->count; i++) {
        if (only->matched[i]) continue;
        char *longer = xasprintf("%s%s'%s'", list ? list : "", list ? " or " : "", only->globs[i]);
        free(list);
        list = longer;
    }
    if (!list) return;
    only->notice =
        xasprintf("no program matched --sim-only %s: a glob must match a program's whole "
                  "name, or its whole path if the glob has a slash",
                  list);
    source_notice(source, "%s", only->notice);
    free(list);
}

bool sim_only_allows(struct sim_only *only, const struct image *image, struct source *source) {
    if (only->count == 0) return true;
    bool allowed = false;
    for (size_t i = 0; i < only->count; i++) {
        const char *glob = only->globs[i];
        if (globs_match(&glob, 1, image->execfn) || globs_match(&glob, 1, image->exe) ||
            globs_match(&glob, 1, image->argv[0]))
            allowed = only->matched[i] = true;
    }
    update_notice(only, source);
    return allowed;
}
