/* uthash, made to run out of memory as base/memory.h does. By itself it exits 255 without a word.
 */
#pragma once

#include "base/memory.h"

#define uthash_malloc(size) xrealloc(NULL, (size), 1)
#include <uthash.h>
