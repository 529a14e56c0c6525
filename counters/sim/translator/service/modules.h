/* Decides which files' code is shared, and keeps a file mapped only while a process that needed a
 * translation from it lives. So papitree keeps no deleted file's space, no mount and no lease. */
#pragma once

#include "counters/sim/translator/service/code_cache.h"
#include "counters/sim/translator/service/module_file.h"
#include "counters/sim/translator/service/requester.h"

struct modules;

struct modules *modules_create(struct code_cache *cache);
void modules_destroy(struct modules *modules);

/* Leaves the key with a module that is shared or retired. False if it can't. */
bool modules_add(struct modules *modules, const struct module_key *key,
                 const struct requester *requester);

/* The file has been opened for writing. */
void modules_retire(struct modules *modules, const struct file_identity *file);

/* A module's file, or NULL. It lasts until modules_put_file, and only one may be in use. If it is
 * not mapped, it is found again through the requester, if there is one. */
const struct module_file *modules_get_file(struct modules *modules, unsigned number,
                                           const struct requester *requester);
void modules_put_file(struct modules *modules);

enum { ALL_MODULES = MODULE_CHANGEABLE };

/* A process no longer needs a module's file. Any thread may call this; it waits for no I/O. */
void modules_release(struct modules *modules, pid_t pid, unsigned number);
