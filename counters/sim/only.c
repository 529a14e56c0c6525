#include "counters/sim/only.h"

#include <stdlib.h>

#include "base/globs.h"
#include "base/memory.h"

void sim_only_init(struct sim_only *only, const struct request *request) {
    *only = (struct sim_only){.matched = xcalloc(request->sim_only_count + 1, sizeof(bool))};
    for (size_t i = 0; i < request->sim_only_count; i++)
        *APPEND(only->globs, only->count) = xstrdup(request->sim_only[i]);
}

void sim_only_clear(struct sim_only *only) {
    for (size_t i = 0; i < only->count; i++) free(only->globs[i]);
    free(only->globs);
    free(only->matched);
}

static void withdraw_notice(struct source *source, const char *notice) {
    size_t kept = 0;
    for (size_t i = 0; i < source->notice_count; i++)
        if (source->notices[i] != notice) source->notices[kept++] = source->notices[i];
    source->notice_count = kept;
    free((char *)notice);
}

static void update_notice(struct sim_only *only, struct source *source) {
    withdraw_notice(source, only->notice);
    char *list = NULL;
    for (size_t i = 0; i < only->count; i++) {
        if (only->matched[i]) continue;
        char *longer = xasprintf("%s%s'%s'", list ? list : "", list ? " or " : "", only->globs[i]);
        free(list);
        list = longer;
    }
    size_t at = source->notice_count;
    if (list)
        source_notice(source,
                      "no program matched --sim-only %s: a glob must match a program's whole "
                      "name, or its whole path if the glob has a slash",
                      list);
    only->notice = source->notice_count > at ? source->notices[at] : NULL;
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
