#pragma once

#include <stdbool.h>

/* Whether a user typed this word, in any letter case and with any spaces around it. */
bool word_is(const char *typed, const char *word);
