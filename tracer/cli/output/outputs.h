/* The outputs that the user asked for: opening them, and checking them before anything runs. */
#pragma once

#include "tracer/cli/options.h"
#include "tracer/cli/output/spool.h"

struct outputs {
    const struct options *options;
    struct spool *to[FILE_KINDS]; /* NULL if not wanted, and once it has failed */
    bool text_failed;
};

/* Refuses a name that can't be written, the name of a run that is being loaded, and a mix that
 * can't work. It leaves existing files as they are, and opens nothing that would survive exec. */
struct outputs *outputs_create(const struct options *options, struct error *error);
void outputs_destroy(struct outputs *outputs);

/* Replaces an output whose name has %n with that of a later repeat. */
bool outputs_next_repeat(struct outputs *outputs, enum file_kind kind, size_t repeat,
                         struct error *error);

/* Closes an output that has failed. The others go on. */
void outputs_give_up(struct outputs *outputs, enum file_kind kind);

/* What the text report is written to. */
struct screen outputs_screen(const struct outputs *outputs);
