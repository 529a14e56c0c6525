/* What each flag of a process is called. */
#pragma once

#include <stddef.h>

/* By the bit's number in enum process_flag. */
extern const struct flag {
    const char *name;    /* for programs */
    const char *mark;    /* for people */
    const char *meaning; /* NULL where the mark says it all */
} flags_named[];
extern const size_t flags_count;
