/* Each mode does all its printing, and returns papitree's exit status. */
#pragma once

#include "tracer/cli/options.h"

int mode_run(const struct options *options);
int mode_load(const struct options *options);
int mode_compare(const struct options *options);
int mode_list(const struct options *options);
int mode_doctor(const struct options *options);
int mode_help(const struct options *options);
int mode_version(const struct options *options);
