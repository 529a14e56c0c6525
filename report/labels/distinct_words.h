/* The words that tell each of some similar commands from the rest. A script counts as its words. */
#pragma once

#include "report/labels/label.h"

struct distinct_words;

/* Names such as /tmp/ccAb12Cd.s always differ, and mean nothing to a reader. */
enum temporary_files { WITHOUT_TEMPORARY_FILES, WITH_TEMPORARY_FILES };

struct distinct_words *distinct_words_create(void);
void distinct_words_destroy(struct distinct_words *words);

/* Adds each command once, before any is labelled. The texts are borrowed; `cwd` may be NULL. */
void distinct_words_add(struct distinct_words *words, const struct args *args, const char *cwd);

/* The label of a command that was added, in at most `width` columns. SIZE_MAX keeps it whole. */
char *distinct_words_label(struct distinct_words *words, const struct args *args, const char *cwd,
                           enum temporary_files temporary, size_t width, enum charset charset);
