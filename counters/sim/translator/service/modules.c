#include "counters/sim/translator/service/modules.h"

#include <assert.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

/* What a module was made from. A rename, link or chmod changes the key's ctime, but none of this.
 */
struct origin {
    char *path;
    uint64_t mtime_ns, size;
    bool ambiguous;    /* once papitree lets go of the file, another could have the same key */
    uint64_t checksum; /* then, of its code */
};

/* A process for which a module's file stays mapped. */
struct hold {
    pid_t pid;
    unsigned module;
};

struct modules {
    struct code_cache *cache;
    struct origin origins[MAX_MODULES];

    pthread_mutex_t lock; /* for all below, and for changes of a module's state */
    struct hold *holds;
    size_t hold_count;
    struct module_file *in_use; /* by the service thread */
    bool in_use_is_released;
    struct open_module {
        struct module_file *file; /* or NULL */
        unsigned hold_count;
        bool needs_check; /* when it is next wanted after it has been unmapped */
    } open[MAX_MODULES];
};

struct modules *modules_create(struct code_cache *cache) {
    struct modules *modules = xcalloc(1, sizeof *modules);
    modules->cache = cache;
    pthread_mutex_init(&modules->lock, NULL);
    return modules;
}

void modules_destroy(struct modules *modules) {
    for (unsigned i = 0; i < modules->cache->module_count; i++) {
        if (modules->open[i].file) module_file_destroy(modules->open[i].file);
        free(modules->origins[i].path);
    }
    pthread_mutex_destroy(&modules->lock);
    free(modules->holds);
    free(modules);
}

static const struct module *module_of(const struct modules *modules, unsigned number) {
    return cache_module(modules->cache->header, number);
}

static bool is_vdso(const struct module_key *key) {
    return key->file.device == 0 && key->file.inode == 0;
}

/* ---- Holds. The static functions need the lock. ---- */

static void unmap(struct modules *modules, unsigned number) {
    struct open_module *open = &modules->open[number];
    if (open->needs_check && module_of(modules, number)->state == MODULE_SHARED)
        code_cache_set_state(modules->cache, number, MODULE_UNCHECKED);
    if (open->file == modules->in_use) {
        module_file_unmap(open->file);
        modules->in_use_is_released = true;
    } else {
        module_file_destroy(open->file);
    }
    open->file = NULL;
}

/* The main thread clears a task's slot before it releases, so a hold is never added too late. */
static void add_hold(struct modules *modules, unsigned number, const struct requester *requester) {
    if (is_vdso(&module_of(modules, number)->key)) return;
    for (size_t i = modules->hold_count; i-- > 0;)
        if (modules->holds[i].pid == requester->pid && modules->holds[i].module == number) return;
    if (requester_lives(requester)) {
        *APPEND(modules->holds, modules->hold_count) = (struct hold){requester->pid, number};
        modules->open[number].hold_count++;
    }
    if (!modules->open[number].hold_count) unmap(modules, number);
}

void modules_release(struct modules *modules, pid_t pid, unsigned number) {
    pthread_mutex_lock(&modules->lock);
    for (size_t i = modules->hold_count; i-- > 0;) {
        struct hold hold = modules->holds[i];
        if (hold.pid != pid || (number != ALL_MODULES && hold.module != number)) continue;
        modules->holds[i] = modules->holds[--modules->hold_count];
        if (--modules->open[hold.module].hold_count == 0) unmap(modules, hold.module);
    }
    pthread_mutex_unlock(&modules->lock);
}

/* ---- Opening ---- */

static void set_state(struct modules *modules, unsigned number, enum module_state state) {
    pthread_mutex_lock(&modules->lock);
    code_cache_set_state(modules->cache, number, state);
    pthread_mutex_unlock(&modules->lock);
}

/* A file system gives a deleted file's inode number to the next one, and within one tick of its
 * clock the same ctime too. An image keeps the numbers and times that it was made with, and the
 * next one to be mounted may get the same device. */
static bool is_ambiguous(int fd, const struct module_key *key) {
    enum {
        FUSE_MAGIC = 0x65735546,
        EROFS_MAGIC = (int)0xe0f5e1e2,
        TICK_MS = 20,
        COARSE_TICK_MS = 2000
    };
    bool whole_seconds = key->file.ctime_ns % 1000000000 == 0;
    int64_t age_ms = (int64_t)(clock_ns(CLOCK_REALTIME) - key->file.ctime_ns) / 1000000;
    if (age_ms > -COARSE_TICK_MS && age_ms <= TICK_MS + whole_seconds * COARSE_TICK_MS) return true;
    struct statfs system;
    if (fstatfs(fd, &system) != 0) return true;
    int type = (int)system.f_type;
    return type == SQUASHFS_MAGIC || type == ISOFS_SUPER_MAGIC || type == CRAMFS_MAGIC ||
           type == EROFS_MAGIC || type == FUSE_MAGIC;
}

/* Maps a file that has the key's device and inode, and describes it but for its path. */
static struct module_file *map_file(const struct modules *modules, const struct module_key *key,
                                    const struct mapped_file *found, struct origin *origin) {
    if (found->status.st_dev != key->file.device || found->status.st_ino != key->file.inode)
        return NULL;
    int fd = mapped_file_open(found);
    if (fd < 0) return NULL;
    struct stat status;
    struct module_file *file = NULL;
    if (fstat(fd, &status) == 0) {
        *origin = (struct origin){.mtime_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 +
                                              (uint64_t)status.st_mtim.tv_nsec,
                                  .size = (uint64_t)status.st_size,
                                  .ambiguous = is_ambiguous(fd, key)};
        file = module_file_map(fd, key, modules->cache->header->settings.data);
    }
    close(fd);
    return file;
}

static void share(struct modules *modules, unsigned number, struct module_file *file,
                  const struct requester *requester) {
    pthread_mutex_lock(&modules->lock);
    assert(!modules->open[number].file);
    modules->open[number] =
        (struct open_module){.file = file, .needs_check = modules->origins[number].ambiguous};
    code_cache_set_state(modules->cache, number, MODULE_SHARED);
    add_hold(modules, number, requester);
    pthread_mutex_unlock(&modules->lock);
}

/* Maps a module's file again. If that now has other contents, the module is replaced. */
static bool reopen(struct modules *modules, unsigned number, const struct mapped_file *found,
                   const struct requester *requester) {
    struct origin *origin = &modules->origins[number], now;
    struct module_file *file = map_file(modules, &module_of(modules, number)->key, found, &now);
    if (!file) return false;
    if (now.mtime_ns != origin->mtime_ns || now.size != origin->size ||
        (origin->ambiguous && module_file_checksum(file) != origin->checksum)) {
        module_file_destroy(file);
        set_state(modules, number, MODULE_REPLACED);
        return false;
    }
    origin->ambiguous &= now.ambiguous;
    share(modules, number, file, requester);
    return true;
}

static bool add_vdso(struct modules *modules, const struct module_key *key,
                     const struct requester *requester) {
    struct module_file *file = module_file_of_vdso(key);
    if (!file) return false;
    unsigned number = code_cache_add_module(modules->cache, key);
    if (number)
        share(modules, number, file, requester);
    else
        module_file_destroy(file);
    return number;
}

/* The module is listed before the search for writers, so one that comes later will retire it. */
static bool add_file(struct modules *modules, const struct module_key *key,
                     const struct mapping *mapping, const struct mapped_file *found,
                     const struct requester *requester) {
    struct origin origin;
    struct module_file *file = map_file(modules, key, found, &origin);
    if (!file) return false;
    unsigned number = code_cache_add_module(modules->cache, key);
    if (!number || requester_file_has_writer(requester, mapping, &found->status)) {
        if (number) set_state(modules, number, MODULE_RETIRED);
        module_file_destroy(file);
        return number;
    }
    origin.path = xstrdup(found->path);
    if (origin.ambiguous) origin.checksum = module_file_checksum(file);
    modules->origins[number] = origin;
    share(modules, number, file, requester);
    return true;
}

bool modules_add(struct modules *modules, const struct module_key *key,
                 const struct requester *requester) {
    unsigned number = cache_find_module(modules->cache->header, key);
    if (number && LOAD_ACQUIRE(module_of(modules, number)->state) != MODULE_UNCHECKED) return true;
    if (key->size == 0 || key->size > INT32_MAX) return false;
    if (is_vdso(key)) return add_vdso(modules, key, requester);

    struct mapping mapping;
    struct mapped_file found;
    if (!requester_find_file(requester, &mapping, &found) ||
        file_identity_of(&found.status).ctime_ns != key->file.ctime_ns)
        return false;
    if (number && reopen(modules, number, &found, requester)) return true;
    return !cache_find_module(modules->cache->header, key) &&
           add_file(modules, key, &mapping, &found, requester);
}

void modules_retire(struct modules *modules, const struct file_identity *file) {
    uint32_t place = module_index_start(file);
    for (unsigned number; (number = cache_next_module(modules->cache->header, file, &place));)
        if (!module_is_retired(module_of(modules, number)))
            set_state(modules, number, MODULE_RETIRED);
}

/* ---- Use ---- */

static const struct module_file *use_if_mapped(struct modules *modules, unsigned number,
                                               const struct requester *requester) {
    pthread_mutex_lock(&modules->lock);
    if (requester && modules->open[number].file) add_hold(modules, number, requester);
    const struct module_file *file = modules->in_use = modules->open[number].file;
    pthread_mutex_unlock(&modules->lock);
    return file;
}

/* The path that served before is quicker than the task's maps, which it may also have closed. */
static bool reopen_for(struct modules *modules, unsigned number,
                       const struct requester *requester) {
    const struct module *module = module_of(modules, number);
    struct mapped_file found = {
        .status = {.st_dev = module->key.file.device, .st_ino = module->key.file.inode}};
    struct mapping mapping;
    snprintf(found.path, sizeof found.path, "%s", modules->origins[number].path);
    return reopen(modules, number, &found, requester) ||
           (!module_is_retired(module) && requester_find_file(requester, &mapping, &found) &&
            reopen(modules, number, &found, requester));
}

const struct module_file *modules_get_file(struct modules *modules, unsigned number,
                                           const struct requester *requester) {
    if (module_is_retired(module_of(modules, number))) return NULL;
    const struct module_file *file = use_if_mapped(modules, number, requester);
    if (file || !requester || !reopen_for(modules, number, requester)) return file;
    return use_if_mapped(modules, number, requester);
}

void modules_put_file(struct modules *modules) {
    pthread_mutex_lock(&modules->lock);
    if (modules->in_use_is_released) module_file_destroy(modules->in_use);
    modules->in_use = NULL;
    modules->in_use_is_released = false;
    pthread_mutex_unlock(&modules->lock);
}
