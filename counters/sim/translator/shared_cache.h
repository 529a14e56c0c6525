/* The code cache, as papitree writes it and every simulated process reads it. Its memfd is sealed
 * with F_SEAL_FUTURE_WRITE, so only papitree's own mapping can change it. A position is a
 * 32-bit offset from its start. Nothing is ever freed, and one store publishes each addition once
 * it is whole. docs/translator.md has a glossary. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "counters/sim/model/model.h"
#include "counters/sim/translator/layout.h"
#include "counters/sim/translator/runtime_entries.h"

enum native_reason {
    NATIVE_NONE,
#define REASON(name, text) name,
#include "counters/sim/translator/native_reasons.def"
#undef REASON
    NATIVE_REASONS,
};

/* A version of a file. The vDSO is all zeroes. */
struct file_identity {
    uint64_t device, inode, ctime_ns;
};

static inline struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){status->st_dev, status->st_ino,
                                  (uint64_t)status->st_ctim.tv_sec * 1000000000 +
                                      (uint64_t)status->st_ctim.tv_nsec};
}

/* A module is a private, read-only mapping of a file: code that is the same in every process, and
 * so is translated once, relative to a base that each process fills in. */
struct module_key {
    struct file_identity file;
    uint64_t file_offset, size;
    uint32_t fixed_address; /* where it lies, if below 2 GB; the code then needs no base. Else 0 */
    uint32_t instance;      /* tells several mappings of it in one process apart */
};

enum {
    MAX_MODULES = 16384,
    MODULE_INDEX_SIZE = 2 * MAX_MODULES,
    /* The module number of all other code, which is checked against memory each time it runs. */
    MODULE_CHANGEABLE = 0,
};

enum module_state {
    MODULE_UNCHECKED, /* a process has to send REQUEST_MODULE before it starts to use it */
    MODULE_SHARED,
    MODULE_RETIRED,  /* its file has had a writer, so it is changeable code from now on */
    MODULE_REPLACED, /* retired, and its key now stands for other bytes */
};

struct module {
    struct module_key key;
    uint64_t entries; /* the position of its entry table << 8 | log2 of the table's length */
    uint32_t state;
};

enum { UNIT_NUMBER_BITS = 21 };

/* A unit is the translation of consecutive instructions, usually of a function. */
struct unit {
    uint64_t start; /* an offset in the module, or the address of changeable code */
    uint32_t position;
    uint32_t first_point, point_count;
    uint16_t module : 15, form : 1;
    uint16_t source_size; /* the bytes of the program that it translates */
};

enum {
    POINT_BORROWED = 0xf,        /* 1 + a register whose own value is in struct thread, or 0 */
    POINT_COMPARES = 1 << 4,     /* changeable code is compared with memory: cache_fault_fixup */
    POINT_CURSOR_SAVED = 1 << 5, /* r11 is the program's, and the cursor is in struct thread */
    POINT_STARTS = 1 << 6,       /* an instruction's translation starts here */
    POINT_STRING = 1 << 7,       /* a rep instruction, some of whose rounds may be done */
};

/* Translated code moves r11 only now and then. This is how far it lags behind the true cursor. */
struct lag {
    int8_t records, hits, instructions;
};

enum { RECORD_SIZE = sizeof(uint64_t) };

static inline unsigned instructions_shift(enum form form) {
    return form == FORM_LIGHT ? LIGHT_INSTRUCTIONS_SHIFT : CURSOR_INSTRUCTIONS_SHIFT;
}

/* The light form has no hits. */
static inline uint64_t cursor_increment(struct lag lag, enum form form) {
    return (uint64_t)lag.records * RECORD_SIZE + ((uint64_t)lag.hits << CURSOR_HITS_SHIFT) +
           ((uint64_t)lag.instructions << instructions_shift(form));
}

/* How to get the program's state from the CPU's, from here up to the next point. */
struct point {
    uint32_t at : 24; /* its position, from the unit's */
    uint32_t flags : 8;
    uint16_t offset; /* of the program's instruction from the unit's start */
    int16_t records : 5;
    uint16_t hits : 4;
    int16_t instructions : 7;
};

/* The ranges of those fields. */
enum {
    MAX_POINT_AT = (1 << 24) - 1,
    MIN_LAG_RECORDS = -16,
    MAX_LAG_RECORDS = 15,
    MAX_LAG_HITS = 15,
    MAX_LAG_INSTRUCTIONS = 63,
};

static inline bool point_holds(struct lag lag) {
    return lag.records >= MIN_LAG_RECORDS && lag.records <= MAX_LAG_RECORDS && lag.hits >= 0 &&
           lag.hits <= MAX_LAG_HITS && lag.instructions >= -MAX_LAG_INSTRUCTIONS &&
           lag.instructions <= MAX_LAG_INSTRUCTIONS;
}

static inline struct lag point_lag(const struct point *point) {
    return (struct lag){(int8_t)point->records, (int8_t)point->hits, (int8_t)point->instructions};
}

struct run_settings {
    struct model_config model;
    int32_t sampled_count; /* an enum sim_count, or negative without --stacks */
    bool data;             /* --data */
    bool functions;        /* --stacks also counts every event by function */
    bool fast;             /* --fast */
    bool has_light_form;   /* threads run that while the model has nothing to play */
    bool has_xsave;
    bool always_huge; /* transparent huge pages are enabled for every mapping */
};

struct cache_header {
    /* A robust futex that the service thread owns. When that ends, also by SIGKILL, the kernel
     * clears its FUTEX_TID_MASK. */
    uint32_t service_tid;
    uint32_t retirements; /* grows when a module is retired */
    uint32_t idle;        /* nothing is being counted, so the model plays nothing */
    uint32_t size, modules_at, units_at, points_at;
    struct run_settings settings;
    _Alignas(64) uint32_t unit_count;
    uint16_t module_index[MODULE_INDEX_SIZE]; /* open addressing by device and inode */
};

#define LOAD_ACQUIRE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE_RELEASE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

static inline const struct module *cache_module(const struct cache_header *cache, unsigned number) {
    return (const struct module *)((const char *)cache + cache->modules_at) + number;
}

static inline bool module_is_retired(const struct module *module) {
    return LOAD_ACQUIRE(module->state) >= MODULE_RETIRED;
}

static inline const struct unit *cache_units(const struct cache_header *cache) {
    return (const struct unit *)((const char *)cache + cache->units_at);
}

static inline const struct point *cache_points(const struct cache_header *cache) {
    return (const struct point *)((const char *)cache + cache->points_at);
}

#define HASH_MULTIPLIER 0x9e3779b97f4a7c15 /* 2^64 over the golden ratio */

static inline uint32_t hash_bits(uint64_t value, unsigned bits) {
    return (uint32_t)(value * HASH_MULTIPLIER >> (64 - bits));
}

/* The same for every version of a file. */
static inline uint32_t file_hash(const struct file_identity *file, unsigned bits) {
    return hash_bits(file->inode ^ file->device << 32, bits);
}

static inline uint32_t module_index_start(const struct file_identity *file) {
    return file_hash(file, 32) % MODULE_INDEX_SIZE;
}

/* The next module of any version of the file, or 0. `place` starts as module_index_start. */
static inline unsigned cache_next_module(const struct cache_header *cache,
                                         const struct file_identity *file, uint32_t *place) {
    for (;; *place = (*place + 1) % MODULE_INDEX_SIZE) {
        unsigned number = LOAD_ACQUIRE(cache->module_index[*place]);
        if (!number) return 0;
        const struct file_identity *other = &cache_module(cache, number)->key.file;
        if (other->inode != file->inode || other->device != file->device) continue;
        *place = (*place + 1) % MODULE_INDEX_SIZE;
        return number;
    }
}

/* Whether the run has used code of this version of the file. */
static inline bool cache_knows_file(const struct cache_header *cache,
                                    const struct file_identity *file) {
    uint32_t place = module_index_start(file);
    for (unsigned number; (number = cache_next_module(cache, file, &place));)
        if (cache_module(cache, number)->key.file.ctime_ns == file->ctime_ns) return true;
    return false;
}

/* 0 if there is none. */
static inline unsigned cache_find_module(const struct cache_header *cache,
                                         const struct module_key *key) {
    uint32_t place = module_index_start(&key->file);
    unsigned number;
    while ((number = cache_next_module(cache, &key->file, &place))) {
        const struct module *module = cache_module(cache, number);
        const struct module_key *other = &module->key;
        if (LOAD_ACQUIRE(module->state) != MODULE_REPLACED &&
            other->file.ctime_ns == key->file.ctime_ns && other->file_offset == key->file_offset &&
            other->size == key->size && other->fixed_address == key->fixed_address &&
            other->instance == key->instance)
            break;
    }
    return number;
}

/* An entry is a position that any jump may go to. A table's word is 1 + its key << 32 | the
 * position, and has ENTRY_CALLABLE if a call prefix lies just before that. */
#define ENTRY_CALLABLE 0x80000000U

/* A module's offsets are less than INT32_MAX. */
static inline uint32_t entry_key(uint32_t offset, enum form form) {
    return offset | (uint32_t)form << 31;
}

/* Changeable code has no entries in the cache, but is known by this. */
static inline uint64_t changeable_key(uint64_t address, enum form form) {
    return address | (uint64_t)form << 63;
}

/* The place of a key's word in a table, or of the 0 where it would go. */
static inline uint32_t entry_place(const uint64_t *words, unsigned bits, uint32_t key) {
    for (uint32_t place = hash_bits(key, bits);; place = (place + 1) & ((1U << bits) - 1)) {
        uint64_t word = LOAD_ACQUIRE(words[place]);
        if (!word || word >> 32 == key + 1ULL) return place;
    }
}

/* The lower half of a key's word, or 0. */
static inline uint32_t cache_find_entry(const struct cache_header *cache, unsigned module,
                                        uint32_t key) {
    uint64_t table = LOAD_ACQUIRE(cache_module(cache, module)->entries);
    if (!table) return 0;
    const uint64_t *words = (const uint64_t *)((const char *)cache + (table >> 8));
    uint64_t word = LOAD_ACQUIRE(words[entry_place(words, table & 0xff, key)]);
    return word >> 32 == key + 1ULL ? (uint32_t)word : 0;
}

/* The unit and the point that hold for a position in translated code. Every unit has a point at its
 * first byte. */
static inline const struct point *cache_locate(const struct cache_header *cache, uint32_t position,
                                               const struct unit **found) {
    const struct unit *units = cache_units(cache);
    uint32_t low = 0;
    for (uint32_t high = LOAD_ACQUIRE(cache->unit_count); high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *(units[middle].position <= position ? &low : &high) = middle;
    }
    const struct unit *unit = *found = &units[low];

    const struct point *points = cache_points(cache) + unit->first_point;
    low = 0;
    for (uint32_t high = unit->point_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *(points[middle].at <= position - unit->position ? &low : &high) = middle;
    }
    return &points[low];
}

/* A comparison reads the program's code as data, which can fault where fetching it would not. Like
 * the kernel's exception table, this gives the position at which a thread goes on after a SIGSEGV
 * or SIGBUS there, with its registers as they are. 0 if the fault is not in a comparison. */
static inline uint32_t cache_fault_fixup(const struct cache_header *cache, uint32_t position) {
    const struct unit *unit;
    const struct point *point = cache_locate(cache, position, &unit);
    if (!(point->flags & POINT_COMPARES)) return 0;
    /* The next point follows the comparison's last branch, which is taken if the bytes differ. */
    uint32_t end = unit->position + point[1].at, displacement = 0;
    for (uint32_t i = 1; i <= sizeof displacement; i++)
        displacement = displacement << 8 | ((const uint8_t *)cache)[end - i];
    return end + displacement;
}
