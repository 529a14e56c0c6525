/* From argv to struct options. */
#pragma once

#include "base/error.h"
#include "tracer/cli/options.h"

/* The options borrow from argv. Destroy them whether or not parsing succeeds. */
bool options_parse(struct options *options, int argc, char **argv, struct error *error);
void options_destroy(struct options *options);
