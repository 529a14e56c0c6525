/* Translates each block once per run, and keeps translations true to code that changes. */
#pragma once

#include "counters/sim/valgrind/tool/store.h"

void translations_init(const char *store_path, bool sampling);

/* For a process that changes user, and so may no longer write code that the others run. */
void translations_stop_sharing(void);

/* The mapping of the block that is being translated. Empty if its code may change unannounced. */
struct code_range translations_fixed_code(void);

/* Counts pieces of it as part of that block, so that the translation is used only while they too
 * are unchanged. False if the block has no room for it. */
bool translations_rely_on(const struct code_range *ranges, size_t count);
