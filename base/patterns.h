/* Matches what a user typed: a keyword, or the globs by which --release and --sim-only pick
 * programs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a user typed this word, in any letter case and with any spaces around it. */
bool word_is(const char *typed, const char *word);

/* A glob with a slash is matched against the whole path, and any other against its last part. A
 * path that is NULL or empty matches nothing. */
bool globs_match(const char *const *globs, size_t count, const char *path);
