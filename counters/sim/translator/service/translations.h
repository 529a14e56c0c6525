/* Turns what a task asks for into units in the code cache. Each function returns why the task must
 * go native, or NATIVE_NONE. Every argument comes from the task, and is checked. */
#pragma once

#include <sys/types.h>

#include "counters/sim/translator/service/code_cache.h"

struct translations;

struct translations *translations_create(struct code_cache *cache);
void translations_destroy(struct translations *translations);

enum native_reason translations_add_module(struct translations *translations,
                                           const struct module_key *key, pid_t tid,
                                           uint64_t address);
enum native_reason translations_add_entry(struct translations *translations, uint32_t module,
                                          uint64_t offset);

/* Translates one function that a task may soon call, or gives that up when `awaited` (struct
 * exchange) tells of a request for another. False if there is none. */
bool translations_work_ahead(struct translations *translations, const uint32_t *awaited);

enum native_reason translations_add_changeable(struct translations *translations, uint64_t address,
                                               const uint8_t *bytes, size_t size, uint32_t *unit);
