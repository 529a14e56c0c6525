/* A list of words, as one text. */
#pragma once

/* Adds a word to the list, which starts as NULL and is the caller's to free. */
void words_add(char **list, const char *separator, const char *word);
