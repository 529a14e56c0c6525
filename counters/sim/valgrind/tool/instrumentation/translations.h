/* Translates each block once per run, and keeps translations true to code that changes. */
#pragma once

#include <stdbool.h>

void translations_init(const char *store_path, bool sampling);

/* For a process that changes user, and so may no longer write code that the others run. */
void translations_stop_sharing(void);
