/* What a task can ask of papitree's translating thread. */
#pragma once

#include "counters/sim/translator/shared_cache.h"

/* Executable memory of a process. */
struct code_region {
    uint64_t start, end;
    bool from_file; /* and so may be a module */
    struct file_identity file;
    uint64_t file_offset;
    uint64_t file_start, file_end; /* in struct boot: all of the file's mappings, with its data */
};

enum request_kind {
    REQUEST_MODULE,     /* add `key`, which is mapped at `address` */
    REQUEST_ENTRY,      /* translate offset `address` of `module` */
    REQUEST_CHANGEABLE, /* translate `bytes`, which lie at `address`; the answer is a unit */
    REQUEST_MAPPING,    /* the answer is the executable mapping around `address`, or is empty */
    REQUEST_RETIRE,     /* retire the modules of `key.file` */
};

enum { REQUEST_IDLE, REQUEST_ASKED, REQUEST_AWAITED /* with FUTEX_WAIT */ };
enum { MAX_CHANGEABLE_BYTES = 512 };

struct translation_request {
    uint32_t kind, module, size;
    uint32_t failure; /* in the answer: an enum native_reason */
    uint64_t address, end;
    struct module_key key;
    uint8_t bytes[MAX_CHANGEABLE_BYTES];
};
