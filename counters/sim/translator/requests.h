/* What a task asks of papitree's service thread. Every simulated task can write to all of this, so
 * the service checks what it reads, and a task takes no code address from it. */
#pragma once

#include "counters/sim/translator/shared_cache.h"

enum request_kind {
    REQUEST_MODULE,     /* add or check `key`, which is mapped at `address` */
    REQUEST_ENTRY,      /* translate `offset` of `module`, which is mapped at `address` */
    REQUEST_CHANGEABLE, /* translate `bytes`, which lie at `address`; the answer is a unit */
    REQUEST_MAPPING,    /* the answer is the executable mapping around `address`, or is empty */
    REQUEST_RETIRE,     /* retire the modules of `key.file` */
    REQUEST_RELEASE,    /* the process no longer needs `module` */
};

enum { REQUEST_IDLE, REQUEST_ASKED, REQUEST_AWAITED /* with FUTEX_WAIT */ };
enum { MAX_CHANGEABLE_BYTES = 512 };

struct translation_request {
    uint32_t kind, module, offset, size;
    uint32_t failure; /* in the answer: an enum native_reason */
    uint64_t address, end;
    struct module_key key;
    uint8_t bytes[MAX_CHANGEABLE_BYTES];
};

enum service_state { SERVICE_ASLEEP, SERVICE_AWAKE };

/* A Bloom filter of the files that tasks have opened for writing. Only for one of those need the
 * service look for a writer before it shares the file's code. */
enum { WRITTEN_FILE_BITS = 15 };

struct written_files {
    uint64_t words[(1 << WRITTEN_FILE_BITS) / 64];
};

static inline void written_files_add(struct written_files *files,
                                     const struct file_identity *file) {
    uint32_t bit = file_hash(file, WRITTEN_FILE_BITS);
    __atomic_fetch_or(&files->words[bit / 64], 1ULL << bit % 64, __ATOMIC_SEQ_CST);
}

static inline bool written_files_may_hold(const struct written_files *files,
                                          const struct file_identity *file) {
    uint32_t bit = file_hash(file, WRITTEN_FILE_BITS);
    return __atomic_load_n(&files->words[bit / 64], __ATOMIC_SEQ_CST) >> bit % 64 & 1;
}
