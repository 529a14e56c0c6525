#include "counters/source_table.h"

#include <errno.h>
#include <stdlib.h>

#include "base/memory.h"

/* With nothing to count, every target can share one counter. */
struct none_source {
    struct source source;
    struct counter counter;
};

static struct counter *none_attach(struct source *source, const struct target *target,
                                   struct error *error) {
    (void)target, (void)error;
    return &((struct none_source *)source)->counter;
}

static void none_read(struct counter *counter, struct reading *readings) {
    (void)counter, (void)readings;
}

static void none_release(struct counter *counter) {
    (void)counter;
}

static void none_destroy(struct source *source) {
    free(source);
}

struct source *none_create(void) {
    static const struct source_ops ops = {
        .attach = none_attach, .read = none_read, .release = none_release, .destroy = none_destroy};
    struct none_source *none = xcalloc(1, sizeof *none);
    none->source =
        (struct source){.ops = &ops, .name = "none", .abilities = NONE_ABILITIES, .sample_fd = -1};
    none->counter.source = &none->source;
    return &none->source;
}

struct source *none_probe(const struct request *request, struct error *error) {
    if (!request->events && !request->breakdown) return none_create();
    error_set(error, EINVAL, "--source=none counts no events");
    error_classify(error, ERROR_BAD_REQUEST);
    error_remedy(error, "drop %s, or choose another source",
                 request->events ? "-e" : "--breakdown");
    return NULL;
}
