#include "report/table/view.h"

#include <errno.h>

#include "report/table/columns.h"

/* The first option in use that needs the tree, or NULL. */
static const char *tree_option(const struct view *view) {
    if (view->threads) return "--threads";
    if (view->execs) return "--execs";
    if (view->subtree) return "--subtree";
    return view->depth != ANY_DEPTH ? "--depth" : NULL;
}

static bool check_options(const struct run *shape, const struct view *view, struct error *error) {
    const char *option = tree_option(view);
    if (option && view->by_program) {
        error_set(error, EINVAL, "%s needs a row for each process, and --by-program sums them",
                  option);
        return error_remedy(error, "drop one of the two");
    }
    if (!option) option = view->by_program ? "--by-program" : view->top ? "--top" : NULL;
    if (!option && view->critical_path) option = "--critical-path";
    if (!option || shape->scope != SCOPE_SYSTEM) return true;
    error_set(error, EINVAL, "%s shows processes, and a count of all CPUs has none", option);
    return error_remedy(error, "drop %s", option);
}

bool view_check(const struct run *shape, const struct view *view, struct error *error) {
    if (!check_options(shape, view, error)) return false;
    if (!view->sort) return true;
    struct row_figures summary = {.first = shape, .metrics = metrics_create(shape)};
    struct column column;
    bool found = columns_find(&summary, view->by_program ? SUBJECT_PROGRAMS : SUBJECT_PROCESSES,
                              view->sort, &column, error);
    metrics_destroy(summary.metrics);
    return found;
}
