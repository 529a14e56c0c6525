/* Translates each block once per run, and keeps translations true to code that changes. */
#pragma once

#include "counters/sim/tool/store.h"

void translations_init(const char *store_path, bool sampling);

/* For a process that changes user, and so may no longer write code that the others run. */
void translations_stop_sharing(void);

/* For the block that is being translated: whether these bytes are code that is as fixed as its own.
 */
bool translations_may_read(const uint8_t *start, size_t size);

/* Counts such code as part of that block, so that the translation is used only while that too is
 * unchanged. False if the block has no room for it. */
bool translations_rely_on(const struct code_range *ranges, size_t count);
