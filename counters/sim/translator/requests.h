/* What a task asks of papitree's service thread. Every simulated task can write to all of this, so
 * the service checks what it reads, and a task takes no code address from it. */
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
    uint32_t form;    /* an enum form, for those that translate */
    uint32_t failure; /* in the answer: an enum native_reason */
    uint64_t address, end;
    struct module_key key;
    uint8_t bytes[MAX_CHANGEABLE_BYTES];
};

/* For each round of a loop that polls for the other side. */
static inline void spin_pause(void) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
}

/* The exchange has a Bloom filter of the files that tasks have been able to write. Only for one of
 * those need the service look for a writer before it shares the file's code. */
enum { WRITTEN_FILE_BITS = 15, WRITTEN_FILE_WORDS = (1 << WRITTEN_FILE_BITS) / 64 };

static inline void written_files_add(uint64_t (*files)[WRITTEN_FILE_WORDS],
                                     const struct file_identity *file) {
    uint32_t bit = file_hash(file, WRITTEN_FILE_BITS);
    __atomic_fetch_or(&(*files)[bit / 64], 1ULL << bit % 64, __ATOMIC_SEQ_CST);
}

static inline void written_files_add_all(uint64_t (*files)[WRITTEN_FILE_WORDS]) {
    for (unsigned i = 0; i < WRITTEN_FILE_WORDS; i++) STORE_RELEASE((*files)[i], UINT64_MAX);
}

static inline bool written_files_may_hold(const uint64_t *files, const struct file_identity *file) {
    uint32_t bit = file_hash(file, WRITTEN_FILE_BITS);
    return __atomic_load_n(&files[bit / 64], __ATOMIC_SEQ_CST) >> bit % 64 & 1;
}
