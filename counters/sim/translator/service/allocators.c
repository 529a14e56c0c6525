/* The allocators that --data knows by name, and where each takes the size of its block. */
#include <string.h>

#include "base/memory.h"
#include "counters/sim/translator/service/module_file.h"

/* Of mimalloc, jemalloc, Rust's jemalloc, tcmalloc, oneTBB, rpmalloc and Boehm's collector. */
static const char *const prefixes[] = {"mi_", "je_", "_rjem_", "tc_", "scalable_", "rp", "GC_"};

/* Without a prefix, a name such as zalloc is often a program's own, with other arguments. */
enum spelling { BARE = 1, PREFIXED = 2, EITHER = BARE | PREFIXED };

#define SIZE_IN(argument)                                                                          \
    { LOG_ALLOCATE, argument, argument }
#define ARRAY_IN(first)                                                                            \
    { LOG_ALLOCATE_ARRAY, first, (first) + 1 }

/* A name that ends in '*' stands for all its overloads. */
static const struct {
    const char *name;
    enum spelling spelling;
    struct allocator allocator;
} allocators[] = {
    {"malloc", EITHER, SIZE_IN(0)},
    {"calloc", EITHER, ARRAY_IN(0)},
    {"realloc", EITHER, SIZE_IN(1)},
    {"reallocarray", EITHER, ARRAY_IN(1)},
    {"aligned_alloc", EITHER, SIZE_IN(1)},
    {"memalign", EITHER, SIZE_IN(1)},
    {"posix_memalign", EITHER, {LOG_ALLOCATE_INTO, 2, 0}},
    {"valloc", EITHER, SIZE_IN(0)},
    {"pvalloc", EITHER, SIZE_IN(0)},
    {"mallocx", EITHER, SIZE_IN(0)},
    {"rallocx", EITHER, SIZE_IN(1)},
    {"_Znwm*", BARE, SIZE_IN(0)}, /* operator new */
    {"_Znam*", BARE, SIZE_IN(0)}, /* operator new[] */
    {"zalloc", PREFIXED, SIZE_IN(0)},
    {"malloc_small", PREFIXED, SIZE_IN(0)},
    {"zalloc_small", PREFIXED, SIZE_IN(0)},
    {"malloc_aligned", PREFIXED, SIZE_IN(0)},
    {"zalloc_aligned", PREFIXED, SIZE_IN(0)},
    {"malloc_atomic", PREFIXED, SIZE_IN(0)},
    {"aligned_malloc", PREFIXED, SIZE_IN(0)},
    {"rezalloc", PREFIXED, SIZE_IN(1)},
    {"realloc_aligned", PREFIXED, SIZE_IN(1)},
    {"aligned_realloc", PREFIXED, SIZE_IN(1)},
    {"mallocn", PREFIXED, ARRAY_IN(0)},
    {"calloc_aligned", PREFIXED, ARRAY_IN(0)},
    {"mi_new", BARE, SIZE_IN(0)},
    {"mi_new_aligned", BARE, SIZE_IN(0)},
    {"mi_new_nothrow", BARE, SIZE_IN(0)},
    {"mi_heap_malloc", BARE, SIZE_IN(1)},
    {"mi_heap_zalloc", BARE, SIZE_IN(1)},
    {"mi_heap_malloc_aligned", BARE, SIZE_IN(1)},
    {"mi_heap_zalloc_aligned", BARE, SIZE_IN(1)},
    {"mi_heap_calloc", BARE, ARRAY_IN(1)},
    {"mi_heap_realloc", BARE, SIZE_IN(2)},
    {"tc_new", BARE, SIZE_IN(0)},
    {"tc_newarray", BARE, SIZE_IN(0)},
    {"rpaligned_realloc", BARE, SIZE_IN(2)},
};

static bool matches(const char *pattern, const char *name) {
    if (*pattern != *name) return false;
    size_t length = strcspn(pattern, "*");
    if (strncmp(pattern, name, length) != 0) return false;
    /* Placement new allocates nothing, and a name with a dot is a fragment of a function. */
    return pattern[length] ? strcmp(name + length, "Pv") != 0 && !strchr(name, '.') : !name[length];
}

static struct allocator find(const char *name, enum spelling spelling) {
    for (size_t i = 0; i < LENGTH(allocators); i++)
        if ((allocators[i].spelling & spelling) && matches(allocators[i].name, name))
            return allocators[i].allocator;
    return (struct allocator){0};
}

struct allocator allocator_named(const char *name) {
    struct allocator found = find(name, BARE);
    for (size_t i = 0; !found.log_kind && i < LENGTH(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            found = find(name + strlen(prefixes[i]), PREFIXED);
    return found;
}
