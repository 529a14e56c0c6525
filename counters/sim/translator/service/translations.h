/* Turns what a task asks for into units in the code cache. A function that returns an enum
 * native_reason says why it could not, or NATIVE_NONE. Arguments from a task are checked. */
#pragma once

#include "counters/sim/translator/service/modules.h"

struct translations;

struct translations *translations_create(struct code_cache *cache, struct modules *modules);
void translations_destroy(struct translations *translations);

enum native_reason translations_add_entry(struct translations *translations, uint32_t module,
                                          uint32_t offset, enum form form,
                                          const struct requester *requester);

/* Translates one function that a task may soon call, or gives that up when `awaited` (struct
 * exchange) tells of a request for another. False if there is none. */
bool translations_work_ahead(struct translations *translations, const uint32_t *awaited);

/* Frees what only served to extend the modules of a file, which have been retired. */
void translations_forget(struct translations *translations, const struct file_identity *file);

enum native_reason translations_add_changeable(struct translations *translations, uint64_t address,
                                               const uint8_t *bytes, size_t size, enum form form,
                                               uint32_t *unit);
